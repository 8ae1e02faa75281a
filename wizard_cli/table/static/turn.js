// Turns taps on cards and buttons into notes, drafts and moves.

import { ask, send, showRefusal } from "./connection.js";
import { draw } from "./draw.js";
import { cardNote, state } from "./state.js";

const DOUBLE_TAP = { milliseconds: 450, pixels: 40 };
const DRAFT_KEY = `wizard-draft ${location.pathname}`;

let latest = null; // the latest `tap`, and the `turn` for which it was meant
let taps = Promise.resolve();

// Shows a new scene, and forgets all that belonged to the one before.
export function show(scene, myTurn = false) {
  if (document.activeElement.dataset.action) document.activeElement.blur();
  Object.assign(state, { myTurn, sending: false, picked: null, note: "", emptyPile: null, hint: null });
  showAgain(scene);
}

// Shows a scene with the draft that was begun in it, and leaves any hint or note in place.
export function showAgain(scene) {
  Object.assign(state, { scene, draft: [] });
  draw();
  const saved = JSON.parse(sessionStorage.getItem(DRAFT_KEY));
  if (state.myTurn && saved && saved.step === scene.step) inOrder(() => redraft(saved.draft));
}

// Each tap waits for the server's answer to the one before, so that no quick tap is lost. One that
// is still waiting when the game moves on was meant for another decision.
function inOrder(task) {
  const { step } = state.scene;
  taps = taps.then(() => state.myTurn && !state.sending && state.scene.step === step && task()).catch((error) => {
    showRefusal(error.message);
    state.sending = false;
    draw();
  });
}

const decision = () => (state.myTurn ? state.scene.explained : { choices: [], piles: [] });
const choiceOf = (action) => decision().choices.find((choice) => choice.action === action);
const pileOf = (action) => decision().piles.find((pile) => [pile.action, ...pile.otherwise].includes(action));
const actionsOf = (draft) => draft.map((step) => step.action);

// A card with a note for its move is being given away, and then does not do what it says.
export function noteOf({ card, action }) {
  const ofMove = pileOf(action)?.note || choiceOf(action)?.note, ofCard = card ? cardNote(card) : "";
  return ofMove && ofCard ? `${ofMove} If kept: ${ofCard}` : ofMove || ofCard;
}

// Whether a tap is the rest of a double tap that began before this decision, and has landed on
// whatever took the place under the finger. All taps within one decision count.
function spillsOver(tap) {
  if (!tap.detail) return false; // the keyboard
  const turn = state.myTurn ? state.scene.step : null;
  const spills = latest !== null && latest.turn !== turn && repeats(tap, latest.tap);
  latest = { tap, turn: spills ? latest.turn : turn };
  return spills && state.myTurn;
}

function repeats(tap, earlier) {
  if (tap.detail > 1 && tap.pointerType !== "touch") return true; // a mouse's double click
  const near = Math.hypot(tap.clientX - earlier.clientX, tap.clientY - earlier.clientY) < DOUBLE_TAP.pixels;
  return near && tap.timeStamp - earlier.timeStamp < DOUBLE_TAP.milliseconds;
}

function onTap(tap) {
  if (!state.scene || tap.target.closest("dialog, nav, #advice") || spillsOver(tap)) return;
  const target = tap.target.closest("[data-action], [data-less], [data-card]")?.dataset ?? {};
  const { action, less } = target, place = Number(target.place), { picked } = state;
  const again = picked && picked.action === action && Object.is(picked.place, place);
  Object.assign(state, { note: noteOf(target), picked: null, emptyPile: null });
  if (less) takeBack(less);
  else if (pileOf(action)) inOrder(() => take(action));
  // The keyboard needs no second tap, as a move's note is shown once it has the focus.
  else if (action) inOrder(() => (choiceOf(action)?.confirm && tap.detail && !again ? pick(action, place) : move(action)));
  draw();
}

function pick(action, place) {
  state.picked = { action, place };
  draw();
}

async function move(action) {
  const body = { step: state.scene.step, action, draft: actionsOf(state.draft) };
  Object.assign(state, { sending: true, newCard: null });
  draw();
  await send("move", body);
  sessionStorage.removeItem(DRAFT_KEY);
}

// Adds a token to the draft, or asks for its source if its pile is empty.
async function take(action) {
  const pile = pileOf(action);
  if (!pile) return;
  if (pile.otherwise.includes(action)) state.note = ""; // it has asked for this source
  if (state.scene.legal.includes(action)) return redraft([...state.draft, { action, pile: pile.action }]);
  if (pile.otherwise.length) Object.assign(state, { emptyPile: pile.action, note: pile.note });
  draw();
}

// Puts back the latest token of a pile, or by default of any pile.
export function takeBack(pile) {
  inOrder(() => {
    const last = state.draft.findLast((step) => !pile || step.pile === pile);
    return last && redraft(state.draft.filter((step) => step !== last));
  });
}

// The server knows the rules, so it says what the table looks like after a draft.
async function redraft(draft) {
  const { step, told } = state.scene;
  const scene = await send("draft", { step, draft: actionsOf(draft) });
  if (state.scene.step !== step) return;
  Object.assign(state, { scene: { ...scene, told }, draft, picked: null });
  sessionStorage.setItem(DRAFT_KEY, JSON.stringify({ step, draft }));
  if (state.hint) loadHint();
  draw();
}

const onlyNote = (note) => ({ told: [], note });

export function askForHint() {
  state.hint = onlyNote("Thinking…");
  draw();
  loadHint();
}

// A hint says what to take and to put back, so it holds only for the draft that it was asked with.
async function loadHint() {
  const path = () => `hint?${new URLSearchParams(actionsOf(state.draft).map((action) => ["draft", action]))}`;
  const { step } = state.scene, asked = path();
  const hint = await ask(asked).catch((error) => onlyNote(error.message));
  if (state.scene.step !== step || path() !== asked) return;
  state.hint = hint;
  draw();
}

// A card also says what it does under the mouse, and when the keyboard reaches it.
function pointAt(element) {
  if (!state.scene || state.picked || state.emptyPile) return;
  const target = element.closest(":is(main, header) :is([data-action], [data-card])");
  const note = target ? noteOf(target.dataset) : "";
  if (note === state.note) return;
  state.note = note;
  draw();
}

addEventListener("click", onTap);
addEventListener("pointermove", (event) => event.pointerType === "mouse" && pointAt(event.target));
addEventListener("focusin", (event) => event.target.matches(":focus-visible") && pointAt(event.target));
