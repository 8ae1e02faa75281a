// Draws what all seats share: the facts of the round, the seats, the trick and the notes.

import { SUITS, card, smallCard, spoken, token } from "./cards.js";
import { $, classes, make, number, signed, update } from "./dom.js";
import { IS_RECORD, cardNote, state } from "./state.js";

export function drawFelt() {
  const { scene, table: { names } } = state;
  const clockwise = names.map((_, k) => (scene.seat + 1 + k) % names.length); // one's own seat is last
  $("felt").style.setProperty("--players", names.length);
  $("felt").classList.toggle("with-seals", Boolean(scene.details.seals));
  update($("facts"), facts(scene));
  update($("seats"), clockwise.map((seat) => seated(plate(scene, seat), seat)));
  update($("trick"), clockwise.map((seat) => seated(cardBefore(scene, seat), seat)));
  update($("notes"), scene.details.middle && middle(scene.details), scene.notes.length > 0 && make("p", "", scene.notes.join(" ")));
  const anyOpen = state.film && scene.shown.some((cards) => cards.length);
  update($("others"), anyOpen && clockwise.slice(0, -1).map((seat) => openHand(scene, seat)));
}

function facts(scene) {
  const fact = (name, ...value) => make("div", "fact", make("small", "", name), make("b", "", value));
  const suit = Object.keys(SUITS).find((letter) => SUITS[letter].word === scene.trump);
  const { game } = state.table, round = `${scene.round} of ${scene.rounds}`;
  return [
    game === undefined ? fact("Round", round) : fact(`Game ${game}`, `Round ${round}`),
    fact(...scene.all_bids),
    scene.why_no_trump ? fact("No trump:", make("small", "cause", scene.why_no_trump))
      : fact("Trump", suit && token(suit), scene.trump === "not named yet" ? "to come" : scene.trump),
    scene.turned && make("div", "turned", make("small", "", "Turned"), explainedCard(scene.turned)),
  ];
}

// A card that says what it does when it is tapped.
function explainedCard(name) {
  return explained(make("span", "face", card(name)), name);
}

function explained(node, name) {
  if (cardNote(name)) node.dataset.card = name;
  return node;
}

// Gives a node its seat's column, and its direction on the ring as seen from the bottom.
function seated(node, seat) {
  const players = state.table.names.length, places = (seat - state.scene.seat + players) % players;
  const angle = (2 * Math.PI * places) / players;
  node?.style.setProperty("--column", places || players);
  node?.style.setProperty("--x", (-Math.sin(angle)).toFixed(3));
  node?.style.setProperty("--y", Math.cos(angle).toFixed(3));
  return node;
}

function plate(scene, seat) {
  const won = scene.tricks[seat], me = seat === scene.seat, held = scene.details.seals?.[seat];
  const met = scene.marks[seat] === "met", over = scene.marks[seat] === "over";
  const paid = scene.moment === "round" ? scene.sheet.at(-1)[seat] : null;
  const labelled = (className, label, ...value) => make("span", className, `${label} `, make("b", "", value));
  const name = make("b", "name", scene.winners.includes(seat) && "★ ", state.table.names[seat]);
  name.title = state.table.names[seat];
  return make(
    "div", classes({ plate: true, me, acting: seat === scene.to_act }),
    me && !IS_RECORD && make("span", "chip you", "you"),
    seat === scene.dealer && make("span", "chip dealer", "dealer"),
    name,
    make("div", "line",
      !held && make("span", "bid", scene.bids[seat]),
      labelled(classes({ tally: true, met, over }), "won", won, met && "✓", over && "✗"),
      paid !== null && labelled(paid < 0 ? "paid over" : "paid met", "round", signed(paid)),
      labelled("score", "total", number(scene.scores[seat]))),
    held && make("div", "seals",
      seat === scene.details.black_wizard ? blackWizard() : held.length ? seals(held) : scene.bids[seat]),
  );
}

const blackWizard = () => explained(make("span", "wizard", "Black Wizard"), "black wizard");

function seals(names) {
  return [...new Set(names)].map((name) => {
    const count = names.filter((other) => other === name).length;
    return explained(make("span", "seal", token(name), `${count}`), name);
  });
}

function middle(details) {
  return make("div", "seals", "Spare seals:", seals(details.middle), details.black_wizard === null && blackWizard());
}

// What lies before a seat: its card in the trick, or a card of its hand that the rules show.
function cardBefore(scene, seat) {
  const play = scene.trick?.cards.find((one) => one.seat === seat), swap = scene.trick?.swap;
  if (play && swap?.seat === seat) {
    return make("div", "play swapped", explainedCard(play.card), explainedCard(swap.given), tag("put in"));
  }
  if (play) return offered(playedCard(play, scene.trick), play.card);
  const [held] = state.film ? [] : scene.shown[seat];
  return held && make("div", "play shown", explainedCard(held), tag("in hand"));
}

// A card that may be taken out of the trick is a move where it lies, too.
function offered(node, name) {
  const { scene, myTurn, picked } = state;
  if (!myTurn || scene.phase !== "take" || !scene.legal.includes(name)) return node;
  node.querySelector(".face").dataset.action = name;
  node.classList.toggle("picked", picked?.action === name);
  return node;
}

export const tag = (words, kind = "") => make("span", `tag ${kind}`, words);

export function playedCard(play, trick) {
  const meaning = play.as && `as ${spoken(play.as.replace(`${play.card} `, ""))}`;
  const led = play === trick.cards[0];
  return make("div", classes({ play: true, top: play.seat === trick.top }),
    explainedCard(play.card), led && tag("led", "led"), meaning && tag(meaning, "meaning"));
}

function openHand(scene, seat) {
  const cards = scene.shown[seat], next = seat === scene.to_act ? cards.indexOf(scene.made) : -1;
  return make("div", "open", make("b", "name", state.table.names[seat]),
    make("div", "", cards.map((name, place) => make("span", classes({ made: place === next }), smallCard(name)))));
}
