// All that the page knows. Other modules change it, and then call `draw` from draw.js.

export const IS_RECORD = location.pathname.startsWith("/record");

export const state = {
  table: { names: [], rounds: [] }, // what the server says about the game as a whole
  rules: null, // the rulebook's `chapters`, and the notes on its `cards`
  scene: null, // the moment on show; scenes.py describes its fields
  log: [], // the latest sentences that were shown

  // The turn
  myTurn: false, // whether the scene is the present one, and waits for this seat
  sending: false, // whether a move is on its way to the server
  picked: null, // the `action` and `place` of a move that one more tap will make
  note: "", // what a card or a button does, shown in place of the decision's explanation
  draft: [], // the `action` and `pile` of each token that is taken but not confirmed
  emptyPile: null, // the pile for which the player is choosing another source
  hint: null,
  newCard: null, // a card that has joined the hand since this seat's last move

  // After the game
  film: null, // every scene of the game, while it is stepped through
  result: null, // the scene that a seat goes back to from there
  review: null,
  rating: null, // the seat's rating and luck, in `brief` and `told` in full; or why that has `failed`
};

export const pace = () => Number(localStorage.getItem("wizard-pace") ?? 1);

// What a card does, if it is more than a suit and a rank; or what a seal means.
export const cardNote = (name) => state.scene.card_notes[name] ?? state.rules?.cards[name] ?? "";
