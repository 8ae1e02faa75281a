// Steps through a finished game. The address holds the place, so that a reload keeps it.

import { ask, showRefusal, showTrouble } from "./connection.js";
import { openDialog } from "./dialogs.js";
import { $, make } from "./dom.js";
import { draw } from "./draw.js";
import { IS_RECORD, state } from "./state.js";
import { show } from "./turn.js";

const place = () => Number($("slider").value);
// An answer may come, or an address be opened, after the next game has begun.
const isCurrent = (game) => game === state.table.number;

export async function openFilm() {
  if (state.film) return true;
  try {
    const game = state.table.number, { scenes, ...table } = await ask("replay");
    if (!isCurrent(game)) return false;
    if (!state.film) state.result = state.scene;
    Object.assign(state, { film: scenes, table: { ...state.table, ...table }, newCard: null });
  } catch (error) {
    (IS_RECORD ? showTrouble : showRefusal)(error.message);
    return false;
  }
  $("slider").max = state.film.length - 1;
  return true;
}

const clearAddress = () => location.hash && history.replaceState(null, "", location.pathname);

function closeFilm() {
  clearAddress();
  if (!state.film) return;
  state.film = null;
  show(state.result);
}

export const showResult = () => (IS_RECORD ? seek(state.film.length) : closeFilm());

// Drops all that belongs to a game, once the next has begun.
export function forgetGame() {
  clearAddress();
  Object.assign(state, { film: null, review: null, rating: null });
  $("dialog").close();
}

// Goes to the place in the address. Without one, a record starts, and a seat sees its game.
export async function followAddress() {
  const saved = new URLSearchParams(location.hash.slice(1));
  if (!IS_RECORD) {
    if (!saved.has("moment")) return closeFilm();
    if (!isCurrent(Number(saved.get("game") ?? 1))) {
      showRefusal("That address is of another game at this table. The host's folder has it.");
      return closeFilm();
    }
    if (state.scene?.moment !== "end" && !state.film) return;
  }
  if (!(await openFilm())) return;
  seek(Number(saved.get("moment")) || 0);
  if (!saved.has("review")) return;
  await loadReview().catch((error) => showRefusal(error.message));
  if (state.film) seek(place());
}

export function seek(index) {
  $("slider").value = index; // the slider keeps it within the game
  show(state.film[place()]);
  const address = `#moment=${place()}${state.table.number > 1 ? `&game=${state.table.number}` : ""}${state.review ? "&review" : ""}`;
  // A seat's replay is one entry in the browser's history, so that Back leads to the result.
  history[location.hash || IS_RECORD ? "replaceState" : "pushState"](null, "", address);
}

export const step = (by) => seek(place() + by);

// Goes to the next or the previous trick, as it lies when all have played.
export function stepTrick(by) {
  const isBeyond = (scene, index) => scene.moment === "trick" && (index - place()) * by > 0;
  const index = by > 0 ? state.film.findIndex(isBeyond) : state.film.findLastIndex(isBeyond);
  seek(index < 0 ? by * state.film.length : index);
}

// Going back leads first to the start of the round on show.
export function stepRound(by) {
  const { film, scene } = state;
  const start = film.findIndex((other) => other.round === scene.round);
  const round = scene.round + (by < 0 && place() > start ? 0 : by);
  const index = film.findIndex((other) => other.round >= round);
  seek(index < 0 ? film.length : index);
}

async function loadReview() {
  const game = state.table.number, review = state.review ?? (await ask("review"));
  if (isCurrent(game)) state.review = review;
  draw();
  return review;
}

export async function showReview() {
  const title = "Your costliest decisions";
  openDialog(title, make("p", "", "Going through your decisions…"));
  const { lines, note } = await loadReview().catch((error) => ({ lines: [], note: error.message }));
  if (!$("dialog").open || $("dialog-title").textContent !== title) return;
  const items = lines.map((line) => {
    const button = make("button", "", "Show");
    const isIt = (scene) => scene.move === line.move;
    button.onclick = async () => {
      $("dialog").close();
      if (await openFilm()) seek(state.film.findIndex(isIt));
    };
    return make("li", "", make("span", "", line.told), button);
  });
  openDialog(title, items.length > 0 && make("ol", "review", items), make("small", "", note));
}
