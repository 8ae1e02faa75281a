// The end of a game: the seat's rating, the tally of the table's games, and the wish for another.

import { ask, send, showRefusal } from "./connection.js";
import { nameOf } from "./dialogs.js";
import { $, make, number, update } from "./dom.js";
import { draw } from "./draw.js";
import { state } from "./state.js";

const ABOUT_LEVELS = { 1: ", the easiest", 5: ", the champion" };

let offer = ""; // what the list of levels was last filled with

// Asks for the rating once the game is over. If that fails, the next news brings another try.
export async function loadRating() {
  const { number: game, finished } = state.table;
  if (!finished || (state.rating && !state.rating.failed)) return;
  const rating = await ask("rating").catch((error) => ({ brief: `No rating yet. ${error.message}`, told: [], failed: true }));
  if (game !== state.table.number) return;
  state.rating = rating;
  draw();
}

export function drawEnding() {
  const { number: games, tally } = state.table;
  const row = (cell, name, ...values) => make("tr", "", make(cell, "name", name), values.map((value) => make(cell, "", value)));
  update($("tally"), games > 1 && make("tbody", "",
    row("th", `After ${games} games`, "Wins", "Points"),
    tally.map(({ seat, wins, points }) => row("td", nameOf(seat), wins, number(points)))));
  $("awaited").textContent = aboutWishes();
  drawLevels();
}

// Says who wants another game at which level, and what it still waits for.
function aboutWishes() {
  const { names, people, wishes, levels } = state.table;
  const listed = (seats) => new Intl.ListFormat("en-GB").format(seats.map((seat) => names[seat]));
  const wanting = (level) => listed(wishes.filter((wish) => wish.level === level).map((wish) => wish.seat));
  const words = (level) => (level ? `level ${level}` : "the same bots");
  const mine = wishes.find((wish) => wish.seat === state.scene.seat);
  const others = [...new Set(wishes.map((wish) => wish.level))].filter((level) => level !== mine?.level);
  if (mine && !others.length) {
    const silent = people.filter((seat) => !wishes.some((wish) => wish.seat === seat));
    return silent.length ? `Waiting for ${listed(silent)}…` : "Dealing…";
  }
  if (mine) {
    const theirs = others.map((level) => `${wanting(level)} for ${words(level)}`);
    return `You asked for ${words(mine.level)}; ${theirs.join("; ")}. All must agree.`;
  }
  const against = (level) => (levels.length < 2 ? "" : ` ${level ? "at" : "with"} ${words(level)}`);
  return others.map((level) => `${wanting(level)} would like another game${against(level)}.`).join(" ");
}

// The list is left alone while the server says the same, so that the player's choice stays.
function drawLevels() {
  const { levels, level } = state.table;
  $("level").hidden = levels.length < 2;
  if (offer === (offer = `${levels} ${level}`)) return;
  const words = (one) => (one ? `Level ${one}${ABOUT_LEVELS[one] ?? ""}` : "The same bots");
  $("level").replaceChildren(...levels.map((one) => new Option(words(one), one ?? "", false, one === level)));
}

export function askForAnother() {
  const level = Number($("level").value) || null;
  send("again", { step: state.scene.step, level }).catch((error) => showRefusal(error.message));
}
