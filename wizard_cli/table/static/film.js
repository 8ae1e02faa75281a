// Steps through a finished game. The address holds the place, so that a reload keeps it.

import { ask, showRefusal, showTrouble } from "./connection.js";
import { openDialog } from "./dialogs.js";
import { $, make } from "./dom.js";
import { draw } from "./draw.js";
import { IS_RECORD, state } from "./state.js";
import { show } from "./turn.js";

const place = () => Number($("slider").value);

export async function openFilm() {
  if (state.film) return true;
  try {
    const { scenes, ...table } = await ask("replay");
    Object.assign(state, { film: scenes, table: { ...state.table, ...table }, newCard: null });
  } catch (error) {
    (IS_RECORD ? showTrouble : showRefusal)(error.message);
    return false;
  }
  $("slider").max = state.film.length - 1;
  return true;
}

// Returns to the place in the address. A record without one starts at its beginning.
export async function restoreFilm() {
  const saved = new URLSearchParams(location.hash.slice(1));
  if (!(IS_RECORD || saved.has("moment")) || !(await openFilm())) return;
  seek(Number(saved.get("moment")) || 0);
  if (!saved.has("review")) return;
  await loadReview().catch((error) => showRefusal(error.message));
  seek(place());
}

export function seek(index) {
  $("slider").value = index; // the slider keeps it within the game
  show(state.film[place()]);
  history.replaceState(null, "", `#moment=${place()}${state.review ? "&review" : ""}`);
}

export const step = (by) => seek(place() + by);

// Going back leads first to the start of the round on show.
export function stepRound(by) {
  const { film, scene } = state;
  const start = film.findIndex((other) => other.round === scene.round);
  const round = scene.round + (by < 0 && place() > start ? 0 : by);
  const index = film.findIndex((other) => other.round >= round);
  seek(index < 0 ? film.length : index);
}

async function loadReview() {
  state.review ??= await ask("review");
  draw();
  return state.review;
}

export async function showReview() {
  const title = "Your costliest decisions";
  openDialog(title, make("p", "", "Playing each of your decisions out. This takes up to a minute…"));
  const { lines, note } = await loadReview().catch((error) => ({ lines: [], note: error.message }));
  if (!$("dialog").open || $("dialog-title").textContent !== title) return;
  const items = lines.map((line) => {
    const button = make("button", "", "Show");
    const isIt = (scene) => scene.round === line.round && scene.decision === line.decision && scene.explained;
    button.onclick = async () => {
      $("dialog").close();
      if (await openFilm()) seek(state.film.findIndex(isIt));
    };
    return make("li", "", make("span", "", line.told), button);
  });
  openDialog(title, items.length > 0 && make("ol", "review", items), make("small", "", note));
}
