// A bot in JavaScript. docs/programs.md explains the lines that it reads and writes.
//
//     wizard match "program(command='node examples/bots/bot.js')" rule

const lines = require("node:readline").createInterface({ input: process.stdin });

function choose(turn) {
  const wanted = `bid ${turn.hand.filter((card) => card === "W" || card.endsWith("13")).length}`;
  if (turn.legal.includes(wanted)) return wanted;
  // `noise` is the bot's random number for this decision, so that its games can be repeated.
  return turn.legal[Math.floor(turn.noise * turn.legal.length)];
}

lines.on("line", (line) => {
  const message = JSON.parse(line);
  if (message.legal) console.log(choose(message));
});
