// The dialogs: scores, the last trick, the rules, a hint or a rating in full, and the options.

import { card, token } from "./cards.js";
import { ask, send } from "./connection.js";
import { $, make, number, signed, update } from "./dom.js";
import { playedCard, tag } from "./felt.js";
import { IS_RECORD, pace, state } from "./state.js";

let contents = () => []; // gives the title and the body of the dialog, if it follows the game

export function openDialog(title, ...content) {
  contents = () => [];
  $("dialog-title").textContent = title;
  $("dialog-body").replaceChildren(...make("div", "", content).childNodes);
  if (!$("dialog").open) $("dialog").showModal();
  $("dialog-body").scrollTop = 0;
}

// Opens a dialog that is drawn again whenever the table is.
function openLive(titleAndBody) {
  openDialog(...titleAndBody());
  contents = titleAndBody;
}

export function drawDialog() {
  const [title, ...body] = $("dialog").open ? contents() : [];
  if (!title) return;
  $("dialog-title").textContent = title;
  update($("dialog-body"), body);
}

// The dialog's own box is filled by its parts, so a tap on it is one on the backdrop.
$("dialog").addEventListener("click", (tap) => tap.target === $("dialog") && $("dialog").close());

export const nameOf = (seat) => state.table.names[seat] + (seat === state.scene.seat && !IS_RECORD ? " (you)" : "");

export const showSheet = () => openLive(scoreSheet);

function scoreSheet() {
  const { scene, table } = state;
  const row = (line, i) => {
    const end = table.rounds[i], button = make("button", "", end.round);
    button.setAttribute("aria-label", `The last trick of round ${end.round}`);
    button.onclick = () => openLive(() => endOf(end));
    const cells = line.map((paid, seat) =>
      make("td", "", make("b", paid < 0 ? "over" : "met", signed(paid)), make("small", "", end.results[seat])));
    return make("tr", "", make("th", "", button), cells);
  };
  const sheet = make("table", "",
    make("thead", "", make("tr", "", make("th", "", "Round"), table.names.map((_, seat) => make("th", "name", nameOf(seat))))),
    make("tbody", "", scene.sheet.map(row)),
    make("tfoot", "", make("tr", "", make("th", "", "Total"), scene.scores.map((score) => make("td", "", make("b", "", number(score)))))));
  return ["Scores", sheet, scene.sheet.length > 0 && make("small", "", "A round's number shows its last trick.")];
}

function trickRow(trick) {
  const { swap } = trick, by = (seat) => make("span", "by name", nameOf(seat));
  const plays = trick.cards.map((play) => make("div", "", playedCard(play, trick), by(play.seat)));
  const swapped = (name, words) => name && make("div", "", make("div", "play", card(name), tag(words)), by(swap.seat));
  const cards = new Set([...trick.cards.map((play) => play.card), swap?.given]);
  const notes = [...cards].map((name) => state.rules?.cards[name]).filter(Boolean);
  return [
    make("div", "row", plays),
    swap && make("div", "row", swapped(swap.given, "put in"), swapped(swap.taken, "took out")),
    make("small", "", `The highest card, with the gold edge, was played by ${nameOf(trick.top)}.`),
    notes.map((note) => make("small", "", note)),
  ];
}

const endOf = (end) => [`Last trick of round ${end.round}`, trickRow(end.last)];

export const showLastTrick = () => openLive(lastTrick);

function lastTrick() {
  const { scene, table, log, film } = state, previous = table.rounds[scene.sheet.length - 1];
  const lately = !film && log.length > 0 &&
    [make("h3", "", "Latest moves, newest first"), make("ul", "log", [...log].reverse().map((told) => make("li", "", told)))];
  if (scene.last) return ["Last trick", trickRow(scene.last), lately];
  if (previous) return [...endOf(previous), lately];
  return ["Last trick", make("p", "", "No trick has been played yet."), lately];
}

export async function loadRules() {
  state.rules ??= await ask("rules");
}

export async function showRules() {
  const title = `Rules of ${state.table.title}`;
  try {
    await loadRules();
  } catch (error) {
    openDialog(title, make("p", "", error.message));
    return;
  }
  const paragraph = ({ text, card: name, emblem }) =>
    make("p", "rule", name && card(name), emblem && token(emblem), make("span", "", text));
  openDialog(title, state.rules.chapters.map(([heading, parts]) => [make("h3", "", heading), parts.map(paragraph)]));
}

export function showAdvice() {
  const { told, note } = state.hint;
  openDialog("Hint", make("ol", "", told.map((line) => make("li", "", line))), make("small", "", note));
}

export const showRating = () => openDialog("Your rating", state.rating.told.map((words) => make("p", "", words)));

export function showOptions() {
  openDialog("Options", $("options").content.cloneNode(true));
  $("pace").value = pace();
  $("pace").onchange = () => localStorage.setItem("wizard-pace", $("pace").value);
  const form = $("rename"), refusal = form.querySelector("output");
  form.hidden = IS_RECORD;
  form.player.value = state.table.names[state.scene.seat];
  form.oninput = () => (refusal.value = "");
  form.onsubmit = (event) => {
    event.preventDefault();
    send("name", { name: form.player.value }).then(() => $("dialog").close(), (error) => (refusal.value = error.message));
  };
}
