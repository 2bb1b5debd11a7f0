import type { RunContext } from '../core/context.js'
import type { Entry } from '../core/entry.js'
import type { Location } from '../core/location.js'
import { asAnswered } from '../data/questions.js'
import { encodeGroup, requestOf } from '../tokenizers/encode.js'
import { explainFailure, type LoadedTokenizer } from '../tokenizers/tokenizer.js'
import { encodeRows, sharedLength } from './encode-rows.js'
import { cutExample, type Example, type Part } from './example.js'
import { kindOfTask, SYSTEM, TEMPLATES, turnOf, type Kind, type Style } from './retrieval-qa-wording.js'

export interface RetrievalQaExample extends Example {
  /** The prompt's tokens before it was cut: Retro's `context_len`. */
  contextLength: number
}

export interface Settings {
  style: Style
  task: string | undefined
  maxLength: number
  neighborCount: number
  template: number
  tokenizer: LoadedTokenizer
  eos: number
  systemIds: number[]
  /** Of all that stands before the context. */
  headIds: number[]
}

/** A row with its context cut to the budget. */
export interface Draft {
  location: Location
  task: string | undefined
  kind: Kind
  turn: string
  turnIds: number[]
  answer: string
  answerIds: number[]
  answers: string[]
  neighbors: string[]
  /** Undefined where the prompt has none. Both texts are as they come back from the tokenizer. */
  context: { whole: string; kept: string; tokens: number; budget: number } | undefined
}

export async function draftAll(entries: Entry<unknown>[], settings: Settings, run: RunContext): Promise<Draft[]> {
  const { style, maxLength, neighborCount, template, tokenizer, systemIds } = settings
  const rows = entries.map((entry) => {
    const { question, answer, answers, neighbors: all, task: own } = asAnswered(entry)
    const task = settings.task ?? (typeof own === 'string' ? own : undefined)
    const kind = kindOfTask(style, task)
    const neighbors = all.slice(0, neighborCount)
    const value = kind === 'open' || neighborCount === 0 ? undefined : `${neighbors.join('\n\n')}\n\n`
    const turn = turnOf(question, style, kind, template)
    return { location: entry.location, task, kind, turn, answer, answers, neighbors, value }
  })
  const passages = rows.map(({ value = '', location }) => ({ value, location }))
  const [encoded, contexts] = await Promise.all([
    encodeRows(tokenizer, rows, ({ turn, answer }) => [turn, answer], requestOf(run)),
    encodeGroup(tokenizer, passages, { ...requestOf(run), roundTrip: true }),
  ])
  return Promise.all(
    rows.map(async ({ value, ...row }, i): Promise<Draft> => {
      const [[turnIds, answerIds], ids] = [encoded[i] as [number[], number[]], contexts.ids[i]!]
      if (value === undefined) return { ...row, turnIds, answerIds, context: undefined }
      const budget = maxLength - answerIds.length - turnIds.length - systemIds.length
      const whole = contexts.changed.get(i) ?? value
      // A negative budget counts from the end, in Python as here.
      const kept =
        budget >= ids.length
          ? whole
          : await tokenizer
              .decode(Array.from(ids).slice(0, budget))
              .catch((error: unknown) => Promise.reject(explainFailure(tokenizer.name, error, row.location)))
      return { ...row, turnIds, answerIds, context: { whole, kept, tokens: ids.length, budget } }
    }),
  )
}

export async function assembleAll(drafts: Draft[], settings: Settings, run: RunContext): Promise<RetrievalQaExample[]> {
  const { style, maxLength, template, tokenizer, systemIds, headIds } = settings
  const [before, after] = TEMPLATES[template]!
  const upToTurn = (context: string | undefined): string =>
    SYSTEM[style] + (context === undefined ? '' : before + context + after)
  const encode = async (textOf: (draft: Draft, index: number) => string[]): Promise<number[][]> =>
    (await encodeRows(tokenizer, drafts, textOf, requestOf(run))).map(([ids = []]) => ids)

  const prompts = await encode(({ context, turn }) => [upToTurn(context?.kept) + turn])
  const endsInTurn = drafts.map(({ turnIds }, i) => turnIds.every((id, j) => id === prompts[i]!.at(j - turnIds.length)))
  // Only the rows that need them: where the turn starts if a token spans the joint, and how long the uncut prompt is.
  const [starts, uncut] = await Promise.all([
    encode(({ context }, i) => (endsInTurn[i] ? [] : [upToTurn(context?.kept)])),
    encode(({ context, turn, answerIds }, i) =>
      context && prompts[i]!.length + answerIds.length > maxLength ? [upToTurn(context.whole) + turn] : [],
    ),
  ])
  return drafts.map(({ context, turn, turnIds, answer, answerIds }, i) => {
    const ids = prompts[i]!
    const turnStart = endsInTurn[i] ? ids.length - turnIds.length : sharedLength(starts[i]!, [ids])
    const endOf = (head: number[]): number => Math.min(sharedLength(head, [ids]), turnStart)
    const parts: Part[] = [
      ...(style === 'short' ? [] : [{ name: 'system', start: 0, end: endOf(systemIds) }]),
      // With the words that a template puts after it.
      ...(context ? [{ name: 'context', start: endOf(headIds), end: turnStart }] : []),
      { name: 'prompt', start: turnStart, end: ids.length },
    ]
    const prompt = { ids, lossMask: ids.map(() => 0), text: upToTurn(context?.kept) + turn + answer, parts }
    // Any lesser length cuts the context, which then fills its budget and may overflow again.
    const needed = context
      ? Math.max(uncut[i]!.length + answerIds.length, maxLength - context.budget + context.tokens)
      : ids.length + answerIds.length
    return withAnswer(prompt, answerIds, needed, settings)
  })
}

function withAnswer(whole: Example, answer: number[], neededLength: number, settings: Settings): RetrievalQaExample {
  const { maxLength, eos } = settings
  const prompt = whole.ids.length > maxLength ? cutExample(whole, 0, maxLength - 1) : whole
  const start = prompt.ids.length
  const kept = answer.slice(0, maxLength - start)
  const [end, lost] = [start + kept.length, answer.length - kept.length]
  return {
    ids: [...prompt.ids, ...kept, eos],
    lossMask: [...prompt.lossMask, ...kept.map(() => 1), 1],
    text: whole.text,
    parts: [
      ...prompt.parts,
      { name: 'answer', start, end, ...(lost > 0 && { lost }) },
      { name: 'stop', start: end, end: end + 1 },
    ],
    ...((prompt.cut || lost > 0) && { cut: { neededLength } }),
    contextLength: whole.ids.length,
  }
}
