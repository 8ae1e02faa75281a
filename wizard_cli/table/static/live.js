// Follows a game's scenes as the server sends them, at a pace that one can watch.

import { askForNews, showTrouble } from "./connection.js";
import { $ } from "./dom.js";
import { draw } from "./draw.js";
import { forgetGame } from "./film.js";
import { pace, state } from "./state.js";
import { show, showAgain } from "./turn.js";

// All in milliseconds at the normal pace. A long sentence gets the time that reading it takes.
const PAUSES = { turn: 650, trick: 1400, round: 3200, end: 0 }, PAUSE_PER_LETTER = 26;
const RETRY = 1000;
const LOGGED = 14; // sentences

const queue = [];
let presenting = false, skipPause = () => {};
let previous = null; // the scene that was last remembered

// Asks for news until the page closes, and calls `onNews` after each answer.
export async function follow(onNews) {
  for (let after = null, lost = false; ;) {
    try {
      const news = await askForNews(after === null ? "" : `?after=${after}&revision=${state.table.revision}&wait=${!lost}`);
      if (!news) continue;
      const { scenes, ...table } = news;
      if (after !== null && table.number !== state.table.number) {
        queue.length = 0;
        forgetGame();
        skipPause();
      }
      [state.table, lost] = [table, false];
      showTrouble(table.trouble);
      queue.push(...scenes);
      after = scenes.at(-1)?.step ?? after;
      present();
      draw();
      onNews();
    } catch (error) {
      showTrouble(error.message);
      lost = true;
      await new Promise((wake) => setTimeout(wake, RETRY));
    }
  }
}

async function present() {
  if (presenting) return;
  presenting = true;
  while (queue.length) {
    const scene = queue.shift();
    if (state.film) {
      state.result = scene; // The game is over, so this is its end once more, as with a new name.
      continue;
    }
    // A scene brings `earlier` ones if the page may have missed them, or has them with old names.
    if (scene.earlier) [state.log, previous] = [[], null];
    [...(scene.earlier ?? []), scene].forEach(remember);
    const myTurn = Boolean(scene.explained) && !queue.length;
    // The same decision comes again after a change of name, and what the player called up stays.
    if (myTurn && state.myTurn && scene.step === state.scene.step) showAgain(scene);
    else show(scene, myTurn);
    if (scene.told && !scene.explained && scene.moment !== "end") await pause(scene);
  }
  presenting = false;
}

function pause(scene) {
  const time = Math.max(PAUSES[scene.moment], PAUSE_PER_LETTER * scene.told.length) * pace();
  return new Promise((wake) => setTimeout((skipPause = wake), time));
}

// Keeps what the next scene would wipe out: its sentence, and which card has joined the hand.
function remember(scene) {
  if (scene.told) state.log = [...state.log, scene.told].slice(-LOGGED);
  const copies = (hand, name) => hand.filter((other) => other === name).length;
  const held = previous?.round === scene.round && !previous.hand.includes("?") && previous.hand;
  const joined = held && scene.hand.find((name) => copies(scene.hand, name) > copies(held, name));
  state.newCard = joined || (held && !previous.explained && state.newCard);
  previous = scene;
}

$("felt").onclick = (tap) => tap.target.closest("[data-card]") || skipPause();
