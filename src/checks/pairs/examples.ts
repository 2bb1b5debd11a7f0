import { figure } from '../../core/numbers.js'
import { countCharacters } from '../../core/text.js'
import {
  remarksOn,
  SAID_BY_OTHERS,
  type Example,
  type PairExample,
  type Part,
  type Remark,
} from '../../formats/example.js'
import { firstMismatch } from '../../tokenizers/show.js'
import { Ids } from '../common/hash.js'
import { isOnlyMarkup } from './blank.js'
import { emptySides, LENGTH_WRONG, LENGTH_ZERO, PROMPTS_DIFFER, type JudgedPair } from './faults.js'
import { findIdentical, findRepeat, promptTwice, show, showBoth, type PairContext } from './tokens.js'

const OWN_CODES = new Set(['role-dropped', 'prompt-duplicated', 'prompt-mismatch', 'prompt-length-wrong', 'empty-side'])

interface Side {
  name: string
  example: Example
  /** The first answer that is meant to be trained. */
  answer: Part | undefined
  /** What others said before it. */
  before: Part[]
  promptEnd: number
}

/** A pair as a format made it, whose parts say where everything is. */
export async function judgeExample(pair: PairExample, known: PairContext): Promise<JudgedPair> {
  const { chosen, rejected, promptLength } = pair
  const noticed = remarksOn(pair)
  const sides = [sideOf('chosen', chosen, promptLength), sideOf('rejected', rejected, promptLength)] as const
  const slack = noticed.some(({ fault }) => fault.code === 'boundary-token-merge') ? 1 : 0
  const wasWhole = chosen.text === rejected.text || !(chosen.cut ?? rejected.cut)
  const remarks = [
    ...noticed.filter(({ fault }) => OWN_CODES.has(fault.code)),
    (await findEmpty(sides, promptLength, known)) ??
      findIdentical(chosen.ids, rejected.ids, promptLength, wasWhole, known),
    findMismatch(sides, known) ?? findWrongLength(sides, promptLength, slack, known),
    findDuplicate(sides, promptLength, known),
  ]
  return {
    remarks: remarks.filter((remark) => remark !== undefined),
    sides: [new Ids(chosen.ids), new Ids(rejected.ids)],
    lead: countCharacters(chosen.text) - countCharacters(rejected.text),
  }
}

function sideOf(name: string, example: Example, promptLength: number): Side {
  const { parts } = example
  const answers = parts.filter((part) => part.name === 'answer' && !part.untrained)
  const answer = answers.find(({ end }) => end >= promptLength) ?? answers.at(-1)
  const before = parts.slice(0, answer && parts.indexOf(answer)).filter((part) => SAID_BY_OTHERS.has(part.name))
  return { name, example, answer, before, promptEnd: before.at(-1)?.end ?? 0 }
}

async function findEmpty(
  sides: readonly Side[],
  promptLength: number,
  known: PairContext,
): Promise<Remark | undefined> {
  const hasParts = sides.some(({ example }) => example.parts.length > 0)
  const isEmpty = async (example: Example, other: Example): Promise<boolean | undefined> =>
    hasParts ? hasEmptyAnswer(example, other.ids, known) : !example.cut && example.ids.length <= promptLength
  const empty: string[] = []
  for (const [i, { name, example }] of sides.entries())
    if (await isEmpty(example, sides[1 - i]!.example)) empty.push(name)
  return empty.length > 0 ? emptySides(empty) : undefined
}

/** `other` has the ids of the other side, whose header it may share. */
export async function hasEmptyAnswer(
  { parts, ids }: Example,
  other: number[],
  { tokenizer }: PairContext,
): Promise<boolean | undefined> {
  const last = parts.findLast(({ name }) => name === 'answer')
  if (last?.lost) return false
  if (!last || last.end === last.start) return true
  const { start, end } = last
  return (
    (await isOnlyMarkup(ids.slice(start, end), [], tokenizer)) ||
    isOnlyMarkup(ids.slice(start), other.slice(start), tokenizer)
  )
}

function lostOnLeft({ cut, parts, ids }: Example): boolean {
  const [first, last] = [parts[0], parts.at(-1)]
  return cut !== undefined && (!last?.lost || (Boolean(first?.lost) && first!.end < ids.length))
}

function findMismatch([a, b]: readonly [Side, Side], known: PairContext): Remark | undefined {
  // Each side is cut by its own amount, and toSurviveTruncation reports that.
  if (lostOnLeft(a.example) || lostOnLeft(b.example)) return undefined
  // With no markup between them, the prompt's last token may have merged with the answer's first.
  const abuts = [a, b].some(({ answer, promptEnd }) => answer?.start === promptEnd)
  const length = Math.max(0, Math.max(a.promptEnd, b.promptEnd) - (abuts ? 1 : 0))
  const position = firstMismatch(a.example.ids.slice(0, length), b.example.ids.slice(0, length))
  if (position === undefined) return undefined
  return { fault: PROMPTS_DIFFER, position, evidence: showBoth(known, a.example.ids, b.example.ids, position) }
}

function findWrongLength(
  sides: readonly Side[],
  length: number,
  slack: number,
  known: PairContext,
): Remark | undefined {
  for (const { name, example, answer, promptEnd } of sides) {
    const isKept = answer !== undefined && answer.end > answer.start
    if (length + slack >= promptEnd && !(isKept && length - slack > answer.start)) continue
    const truth = isKept
      ? `the answer starts at ${figure(answer.start)}`
      : `the first ${figure(promptEnd)} tokens are prompt`
    return {
      fault: length === 0 ? LENGTH_ZERO : LENGTH_WRONG,
      position: length,
      note: `it is ${figure(length)}, but in ${name} ${truth}`,
      evidence: { trained: show(known, example.ids, length) },
    }
  }
  return undefined
}

function findDuplicate(sides: readonly [Side, Side], promptLength: number, known: PairContext): Remark | undefined {
  const [a, b] = sides
  for (const { name, example } of sides) {
    const again = promptTwice(known, example.ids, findRepeatedTurn(example))
    if (again) return { ...again, note: `in ${name}`, side: name }
  }
  return promptTwice(known, a.example.ids, findRepeat(a.example.ids, b.example.ids, promptLength, known))
}

/** The first prompt again, straight after a prompt. A user who asks again after an answer is no fault. */
export function findRepeatedTurn({ parts, ids }: Example): number | undefined {
  const turns = parts.filter(({ name }) => name === 'prompt' || name === 'answer')
  const [first] = turns
  if (first?.name !== 'prompt' || first.end === first.start) return undefined
  const isCopy = ({ start, end }: Part): boolean =>
    firstMismatch(ids.slice(first.start, first.end), ids.slice(start, end)) === undefined
  return turns.find((turn, i) => turn.name === 'prompt' && turns[i - 1]?.name === 'prompt' && isCopy(turn))?.start
}
