// Draws one's own seat: what has happened, the question, the buttons and the hand.

import { card, token } from "./cards.js";
import { $, classes, make, update } from "./dom.js";
import { tag } from "./felt.js";
import { IS_RECORD, cardNote, state } from "./state.js";

export function drawSeat() {
  const { scene } = state;
  const choices = ((state.myTurn || state.film) && scene.explained?.choices) || [];
  // A card that is taken out of the trick is not in the hand, even if the hand has its twin.
  const fromHand = scene.phase !== "take" && choices.some(({ action }) => scene.hand.includes(action));
  $("said").textContent = scene.told;
  $("prompt").textContent = prompt(choices);
  update($("explain"), explanation(choices));
  update($("advice"), advice());
  $("whose").textContent = !state.film ? "" : IS_RECORD ? `Hand of ${state.table.names[scene.seat]}` : "Your hand";
  $("hand").classList.toggle("choosing", fromHand && state.myTurn);
  update($("hand"), scene.hand.map((name, place) => handCard(name, place, fromHand)));
  update($("calls"), !fromHand && calls(choices));
}

// The review's line about the moment on show, if it has one.
function reviewed() {
  const { scene, film, review } = state;
  return film && scene.explained && review?.lines.find((line) => line.move === scene.move);
}

function prompt(choices) {
  const { scene, table } = state;
  if (state.myTurn) return `Your turn to ${scene.explained.ask}.`;
  const made = choices.find(({ action }) => action === scene.made);
  if (made) return `${IS_RECORD ? `${table.names[scene.seat]}'s` : "Your"} turn to ${scene.explained.ask}. Chosen: ${made.words}.`;
  if (scene.to_act === null) return "";
  return `${scene.to_act === scene.seat && !IS_RECORD ? "You" : table.names[scene.to_act]} to ${scene.task}…`;
}

function explanation(choices) {
  const { picked, note } = state;
  if (picked) {
    const { confirm } = choices.find(({ action }) => action === picked.action);
    return [note, " ", make("b", "", `Tap it again to ${confirm}.`)];
  }
  return note || reviewed()?.told || (state.myTurn && state.scene.explained.why);
}

const link = (id, words) => Object.assign(make("button", "link", words), { id });

// A hint during the game, and the rating at its end.
function advice() {
  const { hint, rating, scene, film } = state;
  if (scene.moment === "end" && !film) {
    if (!rating) return "Going through your decisions…";
    return rating.brief && [`${rating.brief} `, rating.told.length > 1 && link("show-rating", "Explain")];
  }
  if (!hint || !state.myTurn) return null;
  const [first, ...others] = hint.told;
  if (!first) return hint.note;
  return [make("b", "", "Hint. "), `${first} `, link("show-advice", others.length ? "Other moves" : "About hints")];
}

// The classes and the tag that single out a move: in a hint, or in a replay.
function marks(action) {
  const { scene, hint } = state;
  const made = Boolean(state.film) && action === scene.made, better = action === reviewed()?.better;
  const advised = state.myTurn && action === hint?.action;
  return [classes({ made, better, advised }), (made && tag("chosen", "made")) || (better && tag("better", "better"))];
}

function moveButton(action, className, ...content) {
  const [marked, label] = marks(action), picked = state.picked?.action === action;
  const button = make("button", `${className} ${marked} ${classes({ picked })}`, content, label);
  button.dataset.action = action;
  button.disabled = !state.myTurn || state.sending || !state.scene.legal.includes(action);
  return button;
}

function handCard(name, place, choosing) {
  const { scene, picked } = state, isNew = name === state.newCard && place === scene.hand.indexOf(name);
  let slot = make("span", "slot", card(name), isNew && tag("new"));
  if (choosing && state.myTurn) {
    slot = moveButton(name, "slot", card(name), isNew && tag("new"));
    slot.classList.toggle("picked", picked?.action === name && picked.place === place);
    slot.classList.toggle("illegal", !scene.legal.includes(name));
  } else if (choosing && place === scene.hand.indexOf(name)) {
    const [marked, label] = marks(name);
    slot = make("span", `slot ${marked}`, card(name), label);
  }
  slot.dataset.place = place;
  if (cardNote(name)) slot.dataset.card = name;
  return slot;
}

function calls(choices) {
  if (state.film) return choices.filter(({ action }) => marks(action)[0]).map(call);
  const piles = (state.myTurn && state.scene.explained.piles) || [];
  return piles.length ? pileChooser(piles, choices) : choices.map(call);
}

function call({ action, label, emblem, barred }) {
  if (state.scene.phase === "take") {
    const slot = moveButton(action, "slot", card(action));
    if (cardNote(action)) slot.dataset.card = action;
    return slot;
  }
  const kind = classes({ call: true, short: label.length < 3, barred });
  const button = moveButton(action, kind, emblem && token(emblem), make("span", "name", label));
  if (barred) button.title = barred;
  return button;
}

// Every button here has a place of its own, which it keeps while it cannot be used. The sources
// of an empty pile appear above the others, so they push none of them aside.
function pileChooser(piles, choices) {
  const inPiles = piles.flatMap((pile) => [pile.action, ...pile.otherwise]);
  const [confirm, ...instead] = choices.filter(({ action }) => !inPiles.includes(action));
  const sources = piles.find(({ action }) => action === state.emptyPile)?.otherwise ?? [];
  return [
    make("div", "sources", choices.filter(({ action }) => sources.includes(action)).map(call)),
    make("div", "piles", piles.map(pile)),
    make("div", "finish", make("div", "", instead.map(call)), make("div", classes({ confirm: state.draft.length }), call(confirm))),
  ];
}

function pile({ action, otherwise, label, emblem, supply }) {
  const taken = state.draft.filter((step) => step.pile === action).length;
  const more = moveButton(action, "call more",
    make("span", "amount", token(emblem), make("b", "", taken ? `${taken}` : "+")),
    make("span", "", label), make("small", "", supply));
  more.disabled &&= state.sending || !otherwise.length;
  more.setAttribute("aria-label", `One more ${label}; ${taken} taken, ${supply}`);
  // This one stays enabled, so that a tap counts even before the last one's answer has come.
  const less = make("button", classes({ less: true, idle: !taken }), "−");
  less.dataset.less = action;
  less.setAttribute("aria-label", `One ${label} less`);
  return make("div", classes({ pile: true, taken }), more, less);
}
