// Draws the whole page from the state, so that it fits the window without scrolling.

import { drawDialog } from "./dialogs.js";
import { $ } from "./dom.js";
import { drawEnding } from "./ending.js";
import { drawFelt } from "./felt.js";
import { drawSeat } from "./seat.js";
import { IS_RECORD, state } from "./state.js";

const CARD_SHAPE = 1.4; // a card's height over its width
const GAP = 3; // pixels between cards, as in seat.css
const WIDEST_CARD = [76, 62, 46]; // pixels, in a hand of one, two and three rows
const WORTH_A_ROW = 1.12; // how much larger a further row must make the cards

export function draw() {
  const { scene, film, myTurn, table } = state;
  if (!scene) return;
  const ended = scene.moment === "end";
  for (const [name, on] of Object.entries({ "my-turn": myTurn, ended, film })) {
    document.body.classList.toggle(name, Boolean(on));
  }
  document.body.dataset.step = scene.step ?? "";
  document.title = `${myTurn ? "Your turn · " : IS_RECORD ? `Game ${table.game} · ` : ""}Wizard`;
  $("hint").hidden = Boolean(film) || ended;
  $("hint").disabled = !myTurn;
  $("ending").hidden = Boolean(film) || !ended;
  $("back-to-review").hidden = !film || IS_RECORD;
  $("show-result").hidden = $("stepper").hidden = !film;
  $("where").textContent = film ? where(scene) : "";
  if (!$("ending").hidden) drawEnding();
  drawDialog();
  drawFelt();
  drawSeat();
  fitHand();
}

// The place of a scene in its round.
function where({ moment, phase, trick, hand_size: tricks }) {
  if (moment === "end") return "Result";
  if (moment === "round") return "End of the round";
  const bidding = phase === "bid" || (phase === "trump" && trick.number === 1 && !trick.cards.length);
  return bidding ? "Bidding" : `Trick ${Math.min(trick.number, tricks)} of ${tricks}`;
}

// Gives the hand the rows that make its cards largest, within a share of the window's height. It
// is laid out for all the cards that were dealt, so it keeps its size throughout a round.
function fitHand() {
  const beside = getComputedStyle($("held")).flexDirection === "row" ? $("whose").offsetWidth + 6 : 0;
  const count = state.scene.hand_size, width = document.body.clientWidth - 12 - beside;
  const height = innerHeight * (state.film ? 0.17 : innerHeight < 600 ? 0.22 : 0.25);
  const layouts = WIDEST_CARD.map((widest, i) => {
    const rows = i + 1, columns = Math.ceil(count / rows);
    const tallest = Math.min(height / rows - GAP, innerHeight > 400 ? innerHeight * 0.14 : Infinity);
    return { rows, columns, card: Math.floor(Math.min(widest, width / columns - GAP, tallest / CARD_SHAPE)) };
  });
  const best = layouts.reduce((fewer, more) => (more.card > fewer.card * WORTH_A_ROW ? more : fewer));
  $("hand").style.setProperty("--card", `${best.card}px`);
  $("hand").style.setProperty("--rows", best.rows);
  $("hand").style.setProperty("--columns", best.columns);
}

addEventListener("resize", draw);
