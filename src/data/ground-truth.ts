import { strip } from '../core/text.js'
import { isRecord, toJson } from '../core/values.js'
import { PROMPT_SET_NAMES } from '../io/column-names.js'
import { cellOf, type Row } from '../io/columns.js'
import { unpack } from '../io/text/cells.js'
import { showsNothing } from './messages.js'

/** In a set of several tasks, those of code have tests where the others have an answer. */
export function truthOf(prompt: Row): unknown {
  const tests = PROMPT_SET_NAMES.tests.map((name) => prompt[name])
  const { groundTruth } = prompt
  const isOwn = groundTruth === undefined || (groundTruth !== null && !tests.includes(groundTruth))
  return isOwn ? groundTruth : (tests.find(holdsTests) ?? null)
}

/** As tests, the text `[]` is a list without any. */
function holdsTests(cell: unknown): boolean {
  return !isEmptyGroundTruth(typeof cell === 'string' && cell.length < 200 ? unpack(cell) : cell)
}

/** verl marks the rows that a reward model judges. */
export function needsNoGroundTruth(row: Row): boolean {
  return cellOf(row, 'reward_model.style') === 'model'
}

/** 0 and false are answers, and so is the text `[]`. */
export function isEmptyGroundTruth(value: unknown): boolean {
  if (typeof value === 'string') {
    // Tests are often stored as JSON text.
    const tests = value.length < 200 && value.startsWith('{') ? unpack(value) : undefined
    return isRecord(tests) && Object.keys(tests).length > 0
      ? isEmptyGroundTruth(tests)
      : showsNothing(finalAnswerOf(value))
  }
  if (Array.isArray(value)) return value.every(isEmptyGroundTruth)
  if (isRecord(value) && !(value instanceof Date)) return Object.values(value).every(isEmptyGroundTruth)
  return value == null || Number.isNaN(value)
}

/** Equal for ground truths that a grader would take for one answer: `72`, `"72.0"` and `"… so \boxed{72}"`. */
export function meaningOf(truth: unknown): string {
  const value = unpack(truth)
  if (Array.isArray(value)) return [...new Set(value.map(meaningOf))].sort().join(' | ')
  if (isRecord(value) && !(value instanceof Date)) {
    const keys = Object.keys(value).filter((key) => value[key] != null)
    return toJson(keys.sort().map((key) => [key, meaningOf(value[key])]))
  }
  const answer = finalAnswerOf(String(value as string))
  const bare = answer
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s$]|\\[,!]/g, '')
    .replace(/\.$/, '')
  return numberIn(bare) ?? bare
}

const BOX = '\\boxed{'

/** What a worked solution ends with, where it marks that. Otherwise all of it. */
function finalAnswerOf(text: string): string {
  const whole = strip(text)
  const last = whole.slice(whole.lastIndexOf('\n') + 1)
  const marker = last.lastIndexOf('####')
  if (marker !== -1 && last[marker - 1] !== '#') return last.slice(marker + 4)
  const start = whole.lastIndexOf(BOX) + BOX.length
  if (start < BOX.length) return whole
  for (let [end, depth] = [start, 1]; end < whole.length; end++) {
    depth += whole[end] === '{' ? 1 : whole[end] === '}' ? -1 : 0
    if (depth === 0) return whole.slice(start, end)
  }
  return whole
}

const DECIMAL = /^([+-]?)(\d{1,3}(?:,\d{3})+|\d*)(?:\.(\d*))?$/
const FRACTION = /^(-?)(?:(\d+)\/(\d+)|\\[dt]?frac\{(\d+)\}\{(\d+)\})$/

/** By its digits, since two long numbers may be one float. */
function numberIn(text: string): string | undefined {
  if (text.length > 1000) return undefined
  const [, minus, ...terms] = FRACTION.exec(text) ?? []
  if (minus !== undefined) return String(Number(minus + (terms[0] ?? terms[2])) / Number(terms[1] ?? terms[3]))
  const [, sign, whole = '', part = ''] = DECIMAL.exec(text) ?? []
  if (whole + part === '') return undefined
  const digits = `${BigInt(whole.replaceAll(',', ''))}.${part}`.replace(/\.?0*$/, '')
  return sign === '-' && digits !== '0' ? `-${digits}` : digits
}
