// The sides of a reward model, in which only a chat's own headers tell the prompt from the answer.
import { speakerOf } from '../../batches/ends.js'
import { quote } from '../../core/quote.js'
import { firstDifference } from '../../core/text.js'
import { showsNothing } from '../../data/messages.js'
import type { Remark } from '../../formats/example.js'
import { isSpecial } from '../../tokenizers/pieces.js'
import { hasId, partsOf } from '../../tokenizers/tokenizer.js'
import { emptySides, PROMPT_TWICE, PROMPTS_DIFFER, STARTS_APART } from './faults.js'
import type { TokenPair } from './layouts.js'
import { showBoth, type PairContext } from './tokens.js'

const TAG = /<[^<>\s]+>|\[\/?[A-Z_]+\]|\n\n(?=\w+:)/g
const ANSWER_HEADER =
  /<[^<>\s]+>(?:assistant|model)(?=[\n<])|<[|｜]assistant(?:_start)?[|｜]>|\[\/INST\]|\n\nAssistant:/gi
/** An answer may be a tag too, such as `<br>`, so only those that templates write count. */
const ENDING = /<\|channel\|>final|<[|｜][^<>\s]+>|<\/s>|<eos>|<end_of_turn>|<\/?think>/g
/** In characters. */
const HEADER = 80

/** For sides that differ. */
export async function compareUnmarked({ chosen, rejected }: TokenPair, known: PairContext): Promise<Remark[]> {
  const { tokenizer, limit = Infinity } = known
  const isReadable =
    tokenizer && [chosen, rejected].every(({ ids }) => ids.every((id) => hasId(partsOf(tokenizer), id)))
  const start = chosen.ids.slice(0, chosen.promptLength)
  if (start.every((id) => isReadable && isSpecial(tokenizer, id)) && start.length <= 1) {
    const position = start.length
    return [{ fault: STARTS_APART, position, evidence: showBoth(known, chosen.ids, rejected.ids, position) }]
  }
  if (!isReadable) return []
  const texts = { chosen: await tokenizer.decode(chosen.ids), rejected: await tokenizer.decode(rejected.ids) }
  const headers = [...texts.chosen.matchAll(ANSWER_HEADER)]
  const [around] = firstDifference(texts.chosen, texts.rejected)
  if (headers.length === 0 || turnStarts(texts.chosen.slice(0, around)).length === 0) return []

  const answerStart = headers.map(endOf).findLast((end) => end <= around)
  const hasNextQuestion = turnStarts(texts.chosen.slice(answerStart, around)).some(([, speaker]) => speaker === 'user')
  if (answerStart === undefined || hasNextQuestion) {
    const evidence = { chosen: quote(texts.chosen, { around }), rejected: quote(texts.rejected, { around }) }
    return [{ fault: PROMPTS_DIFFER, position: chosen.promptLength, evidence }]
  }
  const empty = (['chosen', 'rejected'] as const).filter(
    (side) =>
      ({ chosen, rejected })[side].ids.length < limit &&
      showsNothing(texts[side].slice(answerStart).replace(ENDING, '')),
  )
  return [
    ...(empty.length > 0 ? [emptySides(empty)] : []),
    ...findRepeatedTurns(texts.chosen.slice(0, headers[0]!.index)),
  ]
}

function endOf({ index, 0: text }: RegExpExecArray): number {
  return index + text.length
}

function turnStarts(text: string): [at: number, speaker: string][] {
  return [...text.matchAll(TAG)].flatMap(({ index }) => {
    const speaker = speakerOf(text.slice(index, index + HEADER))
    return speaker ? [[index, speaker]] : []
  })
}

/** A prompt that ends in the same turns twice. */
function findRepeatedTurns(prompt: string): Remark[] {
  const [again] = turnStarts(prompt).find(([at]) => prompt.endsWith(prompt.slice(at), at)) ?? []
  return again === undefined ? [] : [{ fault: PROMPT_TWICE, evidence: { again: quote(prompt.slice(again)) } }]
}
