// Follows a game's scenes as the server sends them, at a pace that one can watch.

import { askForNews, showTrouble } from "./connection.js";
import { $ } from "./dom.js";
import { pace, state } from "./state.js";
import { show } from "./turn.js";

// All in milliseconds at the normal pace. A long sentence gets the time that reading it takes.
const PAUSES = { turn: 650, trick: 1400, round: 3200, end: 0 }, PAUSE_PER_LETTER = 26;
const RETRY = 1000;
const LOGGED = 14; // sentences

const queue = [];
let presenting = false, skipPause = () => {};

// Asks for news until the page closes, and calls `onNews` after each answer.
export async function follow(onNews) {
  for (let after = null, lost = false; ;) {
    try {
      const news = await askForNews(after === null ? "" : `?after=${after}&revision=${state.table.revision}&wait=${!lost}`);
      if (!news) continue;
      const { scenes, ...table } = news;
      [state.table, lost] = [table, false];
      showTrouble(table.trouble);
      queue.push(...scenes);
      after = scenes.at(-1)?.step ?? after;
      present();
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
  while (queue.length && !state.film) {
    const scene = queue.shift();
    remember(scene);
    show(scene, Boolean(scene.explained) && !queue.length);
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
  const earlier = state.scene?.round === scene.round && !state.scene.hand.includes("?") && state.scene.hand;
  state.newCard = earlier && (scene.hand.find((name) => copies(scene.hand, name) > copies(earlier, name)) ?? state.newCard);
}

$("felt").onclick = (tap) => tap.target.closest("[data-card]") || skipPause();
