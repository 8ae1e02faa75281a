// Turns taps on cards and buttons into notes, drafts and moves.

import { ask, send, showRefusal } from "./connection.js";
import { draw } from "./draw.js";
import { cardNote, pace, state } from "./state.js";

const DOUBLE_TAP = { milliseconds: 400, pixels: 24 };
const DRAFT_KEY = `wizard-draft ${location.pathname}`;

let movingTap = null; // the latest tap, if it made a move
let taps = Promise.resolve();

// Shows a new scene, and forgets all that belonged to the one before.
export function show(scene, myTurn = false) {
  if (document.activeElement.dataset.action) document.activeElement.blur();
  Object.assign(state, { scene, myTurn, sending: false, picked: null, note: "", draft: [], emptyPile: null, hint: null });
  draw();
  const saved = JSON.parse(sessionStorage.getItem(DRAFT_KEY));
  if (myTurn && saved && saved.step === scene.step) inOrder(() => redraft(saved.draft));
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

function noteOf({ card, action }) {
  return card ? cardNote(card) : pileOf(action)?.note ?? choiceOf(action)?.note ?? "";
}

// The second half of a double tap would land on a button of the next decision. A quick tap in
// another place is meant, and so is any tap of a player who has switched the pauses off.
function repeatsMove(tap) {
  if (!movingTap || !tap.detail) return false;
  if (tap.detail > 1 && tap.pointerType !== "touch") return true; // a mouse's double click
  const near = Math.hypot(tap.clientX - movingTap.clientX, tap.clientY - movingTap.clientY) < DOUBLE_TAP.pixels;
  return near && pace() > 0 && tap.timeStamp - movingTap.timeStamp < DOUBLE_TAP.milliseconds;
}

function onTap(tap) {
  if (!state.scene || tap.target.closest("dialog, nav, #advice") || repeatsMove(tap)) return;
  const target = tap.target.closest("[data-action], [data-less], [data-card]")?.dataset ?? {};
  const { action, less } = target, place = Number(target.place), { picked } = state;
  const again = picked && picked.action === action && Object.is(picked.place, place);
  Object.assign(state, { note: noteOf(target), picked: null, emptyPile: null });
  movingTap = null;
  if (less) takeBack(less);
  else if (pileOf(action)) inOrder(() => take(action));
  // The keyboard needs no second tap, as a move's note is shown once it has the focus.
  else if (choiceOf(action)?.confirm && tap.detail && !again) state.picked = { action, place };
  else if (action) {
    movingTap = tap;
    inOrder(() => move(action));
  }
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
  if (state.scene.legal.includes(action)) return redraft([...state.draft, { action, pile: pile.action }]);
  if (pile.otherwise.length) Object.assign(state, { emptyPile: pile.action, note: pile.note });
  draw();
}

// Puts back the latest token of a pile, or by default of any pile.
export function takeBack(pile) {
  inOrder(() => {
    const latest = state.draft.findLast((step) => !pile || step.pile === pile);
    return latest && redraft(state.draft.filter((step) => step !== latest));
  });
}

// The server knows the rules, so it says what the table looks like after a draft.
async function redraft(draft) {
  const { step, told } = state.scene;
  const scene = await send("draft", { step, draft: actionsOf(draft) });
  if (state.scene.step !== step) return;
  Object.assign(state, { scene: { ...scene, told }, draft, picked: null });
  sessionStorage.setItem(DRAFT_KEY, JSON.stringify({ step, draft }));
  draw();
}

export async function askForHint() {
  const { step } = state.scene, only = (note) => ({ lines: [], told: [], note });
  Object.assign(state, { hint: only("Thinking…"), note: "", picked: null });
  draw();
  const hint = await ask("hint").catch((error) => only(error.message));
  if (state.scene.step !== step) return;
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
