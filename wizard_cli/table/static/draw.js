// A scene on the page. Strings only ever become text nodes, so names stay text.

import { SUITS, card, spoken, token } from "./cards.js";

export const $ = (id) => document.getElementById(id);

export function make(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

const signed = (points) => (points > 0 ? `+${points}` : `${points}`.replace("-", "−"));
const total = (points) => `${points}`.replace("-", "−");

export function draw(scene, names, play) {
  const mine = scene.legal.length > 0 && Boolean(play);
  $("facts").replaceChildren(...facts(scene));
  const order = names.map((_, k) => (scene.seat + 1 + k) % names.length);
  $("seats").replaceChildren(...order.map((seat) => plate(scene, seat, names)));
  $("trick").replaceChildren(...trick(scene.trick, names, scene.seat));
  $("notes").replaceChildren(...notes(scene, names));
  $("said").textContent = scene.said;
  $("prompt").textContent = mine ? `Your turn to ${scene.task}.`
    : scene.to_act === null ? "" : `${names[scene.to_act]} to ${scene.task}…`;
  document.body.classList.toggle("my-turn", mine);
  document.body.classList.toggle("ended", scene.moment === "end");
  document.title = mine ? "Your turn · Wizard" : "Wizard";

  const fromHand = mine && scene.phase !== "take" && scene.legal.some((a) => scene.hand.includes(a));
  const button = (action, className, ...content) => {
    const node = make("button", className, ...content);
    node.dataset.action = action;
    node.disabled = !mine || !scene.legal.includes(action);
    node.onclick = (click) => play(action, click);
    return node;
  };
  $("hand").classList.toggle("choosing", fromHand);
  $("hand").classList.toggle("large", scene.hand_size > 12);
  $("hand").replaceChildren(
    ...scene.hand.map((name) => (fromHand ? button(name, "slot", card(name)) : make("span", "slot", card(name)))),
  );
  const call = (action) => scene.phase === "take" ? button(action, "slot", card(action))
    : button(action, "call", ...label(action, scene, names));
  $("calls").replaceChildren(...(mine && !fromHand ? scene.legal.map(call) : []));
}

function facts(scene) {
  const fact = (name, ...value) => make("div", "fact", make("small", "", name), make("b", "", ...value));
  const suit = Object.keys(SUITS).find((letter) => SUITS[letter].word === scene.trump);
  const known = scene.bids.filter((bid) => bid !== null);
  const sum = known.reduce((a, b) => a + b, 0);
  return [
    fact("Round", `${scene.round} of ${scene.rounds}`),
    fact(scene.seals ? "Seals" : "Bids", `${sum}${known.length < scene.bids.length ? "+" : ""} for ${scene.hand_size}`),
    fact("Trump", suit && token(suit), scene.trump === "not named yet" ? "to be named" : scene.trump),
    scene.turned ? make("div", "turned", make("small", "", "Turned"), card(scene.turned)) : "",
  ];
}

// Where a seat lies on the ring, as seen from the bottom.
function place(node, seat, me, players) {
  const angle = (2 * Math.PI * (seat - me)) / players;
  node.style.setProperty("--x", (-Math.sin(angle)).toFixed(3));
  node.style.setProperty("--y", Math.cos(angle).toFixed(3));
  return node;
}

function plate(scene, seat, names) {
  const bid = scene.bids[seat], took = scene.tricks[seat];
  const state = bid === null || scene.seals ? "" : took === bid ? "met" : took > bid ? "over" : "short";
  const mark = { met: "✓", over: "✗" }[state];
  const paid = scene.moment === "round" ? scene.sheet.at(-1)[seat][2] : null;
  const name = make("b", "name", names[seat]), dealer = make("span", "dealer", "D");
  dealer.title = "Dealer";
  const node = make(
    "div", "plate",
    make("div", "who", scene.winners.includes(seat) && "★", name, seat === scene.dealer && dealer),
    make("div", "line",
      make("span", `tally ${state}`, make("b", "", took), scene.seals ? " won" : ` of ${bid ?? "?"}`, mark && ` ${mark}`),
      make("span", "score", paid !== null && make("b", paid < 0 ? "over" : "met", `${signed(paid)} `), total(scene.scores[seat]))),
    scene.seals && make("div", "seals", seat === scene.black_wizard && make("span", "wizard", "Black Wizard"), seals(scene.seals[seat])),
    scene.shown[seat].length === 1 && make("div", "shown", card(scene.shown[seat][0])),
  );
  node.classList.toggle("acting", seat === scene.to_act);
  node.classList.toggle("me", seat === scene.seat);
  return place(node, seat, scene.seat, names.length);
}

function seals(names) {
  return [...new Set(names)].map((name) => {
    const count = names.filter((other) => other === name).length;
    return make("span", "seal", token(name), count > 1 && `${count}`);
  });
}

export function trick({ cards, top }, names, me) {
  return cards.map((play) => {
    const meaning = play.as && make("span", "meaning", `as ${spoken(play.as.replace(`${play.card} `, ""))}`);
    const node = make("div", `play${play.seat === top ? " top" : ""}`, card(play.card), meaning, make("span", "by", names[play.seat]));
    return place(node, play.seat, me, names.length);
  });
}

function notes(scene, names) {
  const free = scene.black_wizard === null && make("span", "wizard", "Black Wizard");
  const open = scene.shown.map((cards, seat) =>
    cards.length > 1 && make("div", "open", make("b", "name", names[seat]), make("div", "", cards.map(card))));
  return [
    scene.middle && make("div", "seals", "In the middle", seals(scene.middle), free),
    scene.remarks.length > 0 && make("p", "", scene.remarks.join(" ")),
    ...open,
  ].filter(Boolean);
}

function label(action, scene, names) {
  const [verb, what, , places] = action.split(" ");
  if (verb === "bid") return [{ up: "One more", down: "One less" }[what] ?? what];
  if (!["trump", "as", "seal", "return"].includes(verb)) return [{ done: "Done" }[action] ?? "Black Wizard"];
  const from = places ? ` from ${names[(scene.seat + Number(places)) % names.length]}` : "";
  return [(SUITS[what] || what === "white") && token(what), spoken(what === "none" ? "no trump" : what) + from];
}

export function sheet(scene, names) {
  const cell = ([bid, took, paid]) =>
    make("td", "", make("b", paid < 0 ? "over" : "met", signed(paid)), make("small", "", `${took} of ${bid}`));
  return make("table", "",
    make("thead", "", make("tr", "", make("th", "", "#"), names.map((name) => make("th", "", name)))),
    make("tbody", "", scene.sheet.map((line, i) => make("tr", "", make("th", "", i + 1), line.map(cell)))),
    make("tfoot", "", make("tr", "", make("th", "", "Σ"), scene.scores.map((score) => make("td", "", make("b", "", total(score)))))),
  );
}

export function dialog(title, ...content) {
  $("dialog-title").textContent = title;
  $("dialog-body").replaceChildren(...content);
  if (!$("dialog").open) $("dialog").showModal();
}
