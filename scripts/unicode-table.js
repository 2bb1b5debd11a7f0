// Writes the fast engine's character classes, as the reference engine sees them: its Unicode is not Node's.
// With --check it only says whether the file is current.
import { readFileSync, writeFileSync } from 'node:fs'
import { nfdNormalizer, Tokenizer } from 'tokenizers'

const FILE = 'src/tokenizers/engines/fast/unicode-table.ts'
const CLASSES = {
  U: String.raw`\p{Lu}\p{Lt}`,
  L: String.raw`\p{Ll}`,
  O: String.raw`\p{Lm}\p{Lo}`,
  M: String.raw`\p{M}`,
  N: String.raw`\p{N}`,
  S: String.raw`\s`,
  X: String.raw`\p{Cn}`,
}
// The other planes are unassigned, or for private use.
const points = [0, 1, 2, 3, 14]
  .flatMap((plane) => Array.from({ length: 0x10000 }, (_, i) => plane * 0x10000 + i))
  .filter((point) => point < 0xd800 || point > 0xdfff)
const text = points.map((point) => String.fromCodePoint(point)).join('')

/** The code points of each piece that a pre-tokenizer leaves. */
async function piecesUnder(step) {
  const model = { type: 'WordLevel', vocab: { '?': 0 }, unk_token: '?' }
  const encoding = await Tokenizer.fromString(JSON.stringify({ pre_tokenizer: step, model })).encode(text)
  return encoding.getOffsets().map(([from, to]) => points.slice(from, to))
}

const classes = Array.from({ length: 0x110000 }, () => 'X')
for (const point of points) classes[point] = 'P'
for (const [name, members] of Object.entries(CLASSES)) {
  const step = { type: 'Split', pattern: { Regex: `[${members}]+` }, behavior: 'Removed', invert: true }
  for (const point of (await piecesUnder(step)).flat()) classes[point] = name
}
// Digits asks Rust and not the regular expressions. Its pieces are numbers and others in turn.
for (const [i, piece] of (await piecesUnder({ type: 'Digits', individual_digits: false })).entries())
  for (const point of piece) if ((i % 2 === 1) !== (classes[point] === 'N')) classes[point] = 'X'

// The engine's normaliser is older than its regular expressions.
const nfd = nfdNormalizer()
const newer = new Set()
for (const point of points.filter((each) => classes[each] !== 'X')) {
  const character = String.fromCodePoint(point)
  const probe = `a\u0345${character}\u0334`
  if (classes[point] !== 'M' && character.normalize('NFD') === character) continue
  if (nfd.normalizeString(probe) === probe.normalize('NFD')) continue
  for (const part of character + character.normalize('NFD')) newer.add(part.codePointAt(0))
}

/** `P3cU` is 120 times P, and then one U. */
function runsOf(letters) {
  const runs = letters.replace(
    /(.)\1{0,9999}/g,
    (run, letter) => letter + (run.length > 1 ? run.length.toString(36) : ''),
  )
  return `\`\n${runs.match(/.{1,120}/g).join('\n')}\n\``
}

const source = `// Written by scripts/unicode-table.js. A capital is a run of code points, whose length follows in base 36 unless it is 1.

/** U upper case, L lower case, O other letter, M mark, N number, S space, X unassigned, P any other. */
export const CLASS_RUNS = ${runsOf(classes.join(''))}

/** Y where the reference engine's normaliser is too old to know what Node's does with a character. */
export const NEWER_RUNS = ${runsOf(Array.from({ length: Math.max(...newer) + 1 }, (_, point) => (newer.has(point) ? 'Y' : 'N')).join(''))}
`
if (!process.argv.includes('--check')) writeFileSync(FILE, source)
else if (readFileSync(FILE, 'utf8') !== source)
  throw new Error(`${FILE} is out of date. Run node scripts/unicode-table.js.`)
