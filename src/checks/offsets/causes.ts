import type { RowFault } from '../../core/faults.js'
import { characterAt, leadingSpace } from '../../core/text.js'

function offsetFault(what: string, cause: string, fix: string): RowFault {
  return { code: 'answer-offset', unit: 'question', what, cause, fix }
}

const COUNT_AGAIN = 'Compute it again in Python, from the context as it is stored: context.index(answer).'

export const UNPAIRED = offsetFault(
  'without one whole number as the offset of each answer',
  'Answers were added or removed without their offsets, or the offsets were stored as something else.',
  COUNT_AGAIN,
)
export const LOST = offsetFault(
  'without an offset for an answer that is in its context, where other rows of the file have one',
  'The offset was lost in a conversion. A trainer takes an empty list of offsets for a question without an answer.',
  COUNT_AGAIN,
)
const ABSENT = offsetFault(
  'with an answer that is nowhere in its context',
  'The context or the answer was translated, cleaned or cut by itself. A trainer labels whatever stands at the offset.',
  'Take the answer from the context, give it the offset -1, or drop the row.',
)
const ELSEWHERE = offsetFault(
  'with an answer that is elsewhere in its context',
  'The context was edited after the offset was counted. A trainer labels whatever stands at the offset.',
  COUNT_AGAIN,
)

const SHIFT_BY_STRIPPING = 16

/** Each tells from the text before the answer, which has `at` code points, whether it explains the stated offset. */
const CAUSES: [RowFault, (before: string, at: number, stated: number) => boolean][] = [
  [
    offsetFault(
      'with an offset in UTF-16 units',
      'It was counted in JavaScript, Java or C#, where an emoji is two.',
      COUNT_AGAIN,
    ),
    (before, _, stated) => stated === before.length,
  ],
  [
    offsetFault('with an offset in bytes', 'It was counted in UTF-8, and Python counts code points.', COUNT_AGAIN),
    (before, _, stated) => stated === Buffer.byteLength(before),
  ],
  [
    offsetFault(
      'with an offset for other line ends',
      'CRLF became LF, or the reverse, after it was counted.',
      COUNT_AGAIN,
    ),
    (before, _, stated) => ['\n', '\r\n'].some((end) => stated === lengthOf(before.replace(/\r?\n/g, end))),
  ],
  [
    offsetFault(
      'with an offset for another Unicode form',
      'The context was normalised after it was counted.',
      COUNT_AGAIN,
    ),
    (before, _, stated) => ['NFC', 'NFD'].some((form) => stated === lengthOf(before.normalize(form))),
  ],
  [
    offsetFault(
      'with an offset into the stripped context',
      'It was counted without the whitespace that the context starts with.',
      COUNT_AGAIN,
    ),
    (before, at, stated) => stated === at - leadingSpace(before),
  ],
  [
    offsetFault(
      'with an offset that is off by one',
      'It was counted from 1, or a space was stripped from the context or the answer.',
      COUNT_AGAIN,
    ),
    (_, at, stated) => Math.abs(stated - at) === 1,
  ],
  [
    offsetFault(
      'with an offset a little past the answer',
      'The context was stripped, or its spaces were collapsed, after it was counted.',
      COUNT_AGAIN,
    ),
    (_, at, stated) => stated > at && stated - at <= SHIFT_BY_STRIPPING,
  ],
]

const lengthOf = (text: string): number => characterAt(text, text.length)

/** The UTF-16 index of a code point. */
export function indexOfCharacter(text: string, character: number): number {
  if (!/[\ud800-\udbff]/.test(text)) return character
  let index = 0
  for (let i = 0; i < character && index <= text.length; i++) index += (text.codePointAt(index) ?? 0) > 0xffff ? 2 : 1
  return index
}

/** A short answer may be in a long context many times, and each try reads all that is before it. */
const MOST_TRIED = 8

/** Why an answer is not at its offset, and where it is. */
export function explainOffset(context: string, answer: string, stated: number): { fault: RowFault; at?: number } {
  const found: number[] = []
  for (let index = context.indexOf(answer); index !== -1; index = context.indexOf(answer, index + 1)) found.push(index)
  const nearest = found.sort((a, b) => Math.abs(a - stated) - Math.abs(b - stated)).slice(0, MOST_TRIED)
  const places = nearest.map((index) => ({ before: context.slice(0, index), at: characterAt(context, index) }))
  for (const [fault, explains] of CAUSES) {
    const place = places.find(({ before, at }) => explains(before, at, stated))
    if (place) return { fault, at: place.at }
  }
  return places[0] ? { fault: ELSEWHERE, at: places[0].at } : { fault: ABSENT }
}
