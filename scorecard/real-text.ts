// Real documents, and the rules by which they are taken to be sound.
import { readFileSync } from 'node:fs'
import { gunzipSync } from 'node:zlib'
import { DATA, folderWith, jsonLines } from '../test/support/index.ts'

export const ENGLISH = ['c4-sample', 'moby-dick', 'federalist-papers', 'origin-of-species', 'pride-and-prejudice'].map(
  (name) => `en/${name}.jsonl.gz`,
)
export const KOREAN = ['ko/news.jsonl.gz', 'ko/movie-reviews.jsonl.gz']
export const LANGUAGES = ['de', 'es', 'ro', 'tr', 'vi', 'ru', 'el', 'ar', 'hi', 'th', 'zh']
export const xquad = (language) => `parallel/xquad/${language}.jsonl`
export const CORPORA = [...ENGLISH, ...KOREAN, ...LANGUAGES.map(xquad)]

export function once(make) {
  const made = new Map()
  return (...key) => made.get(key.join()) ?? made.set(key.join(), make(...key)).get(key.join())
}

export const rowsIn = once((path) => {
  const bytes = readFileSync(`${DATA}/${path}`)
  const lines = (path.endsWith('.gz') ? gunzipSync(bytes) : bytes).toString().trimEnd().split('\n')
  return lines.map((line) => (path.includes('.jsonl') ? JSON.parse(line) : { text: line }))
})

export const lettersOf = (text) => text.toLowerCase().replaceAll(/[^\p{L}\p{N}\p{M}]/gu, '')

/** Trimmed, in NFC, of 100 to 1,200 characters, without control characters or marks of damage, and each start once. */
export const documentsOf = once((name) => {
  const damage = /[^\P{Cc}\n]|[\ufffd\ufeff]|â€|Ã[\u00a0-\u00bf]|Â[\u00a0-\u00bf]/u
  const texts = rowsIn(`text/${name}`)
    .map(({ text }) => text.trim().normalize())
    .filter((text) => text.length >= 100 && text.length <= 1200 && !damage.test(text))
  return [...new Map(texts.map((text) => [lettersOf(text).slice(0, 20), text])).values()]
})

/** So that each seed in turn has the next item. */
export const rotate = ({ seed }, items) => items[seed % items.length]
export const below = ({ random }, limit) => Math.floor(random() * limit)
export const sum = (numbers) => numbers.reduce((a, b) => a + b, 0)

export function sample(dice, items, count) {
  const rest = [...items]
  return Array.from({ length: Math.min(count, rest.length) }, () => rest.splice(below(dice, rest.length), 1)[0])
}

export function someDocuments(dice, corpora = CORPORA, count = 60) {
  return sample(dice, documentsOf(dice.pick(corpora)), count)
}

/** Puts `insert` between two characters of the text. */
export function insertInto(dice, text, insert) {
  const characters = Array.from(text)
  return characters.toSpliced(1 + below(dice, characters.length - 1), 0, insert).join('')
}

export const write = folderWith

/** A JSON Lines file. A string becomes a row with that `text`. */
export function fileOf(rows) {
  return `${write({ 'rows.jsonl': jsonLines(rows.map((row) => (typeof row === 'string' ? { text: row } : row))) })}/rows.jsonl`
}

/** A file in which one row, from `from` on, is replaced by what `spoil` makes of it. */
export function spoilOne(dice, rows, spoil, from = 0) {
  const index = from + below(dice, rows.length - from)
  const file = fileOf(rows.with(index, spoil(rows[index], index)))
  return { file, at: { file, line: index + 1 } }
}
