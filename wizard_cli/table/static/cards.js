// The cards. Each suit has a shape and a letter as well as a colour.

const SVG = "http://www.w3.org/2000/svg";

// Emblems are drawn in a box from -20 to 20.
export const SUITS = {
  R: { word: "red", path: "M2-20C4-10 14-6 14 6a14 14 0 0 1-28 0c0-6 3-9 5-12 1 4 3 6 5 6-2-8 0-15 6-20z" },
  Y: { word: "yellow", path: star(10, 19, 12) },
  G: { word: "green", path: "M0-20L11-5H5L16 10H3v9h-6v-9h-13L-5-5h-6z" },
  B: { word: "blue", path: "M-18-7q6-11 12-3t12 0 12 0v8q-6-8-12 0t-12 0-12 3zM-18 10q6-11 12-3t12 0 12 0v8q-6-8-12 0t-12 0-12 3z" },
  V: { word: "violet", path: "M6-18A18.5 18.5 0 1 0 17 8 15 15 0 0 1 6-18z" },
};

const FIGURES = {
  W: ["Wizard", `M4-21L11 9q9 2 9 5-20 8-40 0 0-3 9-5z${star(5, 6, 2.5, 1, 1)}`],
  J: ["Jester", "M-13 11Q-12-2-19-5q10-5 14 6Q-4-9 0-15 4-9 5 1q4-11 14-6-7 3-6 16zM-13 13h26v5h-26z" +
    dot(-18, -2, 3) + dot(0, -17, 3) + dot(18, -2, 3)],
  Dragon: ["Dragon", "M-19 1l13-8 3-12 4 10 9-10-1 13Q20 2 17 19H2Q5 9-2 7l-12 3 6-5z" + dot(-3, -2, 1.8)],
  Fairy: ["Fairy", "M-2 0C-22 0-22-22-11-17-5-14-2-6-2 0zM2 0C22 0 22-22 11-17 5-14 2-6 2 0z" +
    "M-2 2C-18 2-16 20-8 16-4 13-2 8-2 2zM2 2C18 2 16 20 8 16 4 13 2 8 2 2z"],
  Bomb: ["Bomb", `${dot(-3, 6, 13)}M3-7l4-5 4 3-3 5z${star(6, 7, 2.5, 13, -15)}`],
  Werewolf: ["Werewolf", "M-15-19L-5-9H5l10-10 3 22L5 13 0 20l-5-7-13-10zM-11-2l7 4-5 1zM11-2L4 2l5 1z"],
  Juggler: ["Juggler", `${dot(0, -13, 6)}${dot(-13, -2, 6)}${dot(13, -2, 6)}M-15 9Q0 17 15 9 0 27-15 9z`, "7½"],
  Cloud: ["Cloud", "M-11 12a8 8 0 0 1-1-16 11 11 0 0 1 21-3 9.5 9.5 0 0 1 2 19z", "9¾"],
  Shapeshifter: ["Shifter", `M-2-18a18 18 0 0 0 0 36zM2-18L20 0 2 18z${dot(-9, -3, 2.5)}${dot(8, -3, 2.5)}`],
  Witch: ["Witch", `M-17-4h34v4h-3c5 8 1 14-4 16l2 4H7l-2-3H-5l-2 3h-5l2-4c-5-2-9-8-4-16h-3z${dot(-5, -10, 3)}${dot(5, -15, 4)}`],
  Vampire: ["Vampire", "M0 13Q-3 4-8 7q-2-7-8-3 0-6-4-8 4-9 12-8-1 6 4 7l1-7 3 4 3-4 1 7q5-1 4-7 8-1 12 8-4 2-4 8-6-4-8 3-5-3-8 6z"],
  "?": ["Hidden", star(4, 18, 5)],
};

function star(points, outer, inner, x = 0, y = 0) {
  const corners = Array.from({ length: 2 * points }, (_, i) => {
    const angle = (Math.PI * i) / points, reach = i % 2 ? inner : outer;
    return `${x + reach * Math.sin(angle)} ${y - reach * Math.cos(angle)}`;
  });
  return `M${corners.join("L")}z`;
}

function dot(x, y, r) {
  return `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0z`;
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS(SVG, tag);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.append(...children);
  return node;
}

// "R7" -> "red 7", "trump R" -> "trump red"
export function spoken(name) {
  const word = (_, letter, rank) => `${SUITS[letter]?.word ?? FIGURES[letter][0]} ${rank}`.trim();
  return name.replace(/\b([RYGBVWJ])(\d*)\b/g, word);
}

// The name of a card's colours in cards.css.
function ink(name) {
  if (name === "?") return "back";
  return FIGURES[name] && name.length > 1 ? "special" : name[0];
}

export function card(name) {
  const suit = FIGURES[name] ? null : name[0];
  const [label, path, rank] = FIGURES[name] ?? [null, SUITS[suit].path];
  const words = (text, className, x, y) => shape("text", { class: className, x, y }, text);
  const corner = suit ? name.slice(1) : rank ?? (name.length === 1 ? name : "");
  return shape(
    "svg",
    { class: `card ink-${ink(name)}`, viewBox: "0 0 60 84", role: "img", "aria-label": spoken(name) },
    shape("rect", { class: "paper", width: 60, height: 84, rx: 6 }),
    shape("rect", { class: "frame", x: 3, y: 3, width: 54, height: 78, rx: 4 }),
    words(corner, suit || !rank ? "rank" : "rank small", 7, suit || !rank ? 25 : 20),
    suit ? words(suit, "letter", 53, 16) : words(label, "label", 30, 76),
    shape("path", { d: path, transform: `translate(30 ${suit ? 54 : corner ? 45 : 38}) scale(${corner && !suit ? 0.9 : 1})` }),
  );
}

// A narrow card for the open hands of a replay, which has only its rank and its emblem.
export function smallCard(name) {
  const suit = FIGURES[name] ? null : name[0];
  const corner = suit ? name.slice(1) : name.slice(0, 2);
  return shape(
    "svg",
    { class: `card ink-${ink(name)}`, viewBox: "0 0 40 56", role: "img", "aria-label": spoken(name) },
    shape("title", {}, spoken(name)),
    shape("rect", { class: "paper", width: 40, height: 56, rx: 5 }),
    shape("text", { class: "rank centred", x: 20, y: 24 }, corner),
    shape("path", { d: suit ? SUITS[suit].path : FIGURES[name][1], transform: "translate(20 41) scale(.6)" }),
  );
}

// A suit's emblem on a disc; white and black seals are plain.
export function token(name, label = SUITS[name]?.word ?? name) {
  return shape(
    "svg",
    { class: `token ink-${name}`, viewBox: "-26 -26 52 52", role: "img", "aria-label": label },
    shape("title", {}, label),
    shape("circle", { class: "paper", r: 24 }),
    shape("path", { d: SUITS[name]?.path ?? (name === "black" ? star(4, 18, 6) : dot(0, 0, 12) + dot(0, 0, 8)) }),
  );
}
