import { letTimersRun, type RunContext } from '../../core/context.js'
import type { Chunks, Entry } from '../../core/entry.js'
import { readForCheck, transform, type Feed } from '../../core/feed.js'
import type { Location } from '../../core/location.js'
import { isRecord } from '../../core/values.js'
import { conversationsOf } from '../../data/conversations/index.js'
import { shapeOf } from '../../data/conversations/shapes.js'
import { readDocuments } from '../../data/corpus.js'
import { isUnpaired } from '../../data/labels.js'
import { asPair } from '../../data/pairs.js'
import { preferencesOf } from '../../data/preferences.js'
import type { LabelledAnswer } from '../../data/unpaired.js'
import { recognisedBy } from '../../io/kinds.js'
import type { TokenText } from '../../tokenizers/token-text.js'
import {
  examplesOfAnswer,
  examplesOfConversation,
  examplesOfPair,
  isInOrder,
  type Example,
  type Part,
} from './parts.js'

export type RowKind = 'document' | 'conversation' | 'pair' | 'labelled answer'

/** A part as the tokenizer would spell it. */
export interface SpelledPart extends Omit<Part, 'text'> {
  bytes: Buffer
  /** The source has whitespace between it and the part before. */
  isSpaced: boolean
}

export interface SourceRow {
  kind: RowKind
  location: Location
  /** None for a row without text. */
  examples: Example<SpelledPart>[]
}

const isPair = recognisedBy((value) => asPair({ value, location: {} }))
const isConversation = recognisedBy((row) => shapeOf(row, {}, {}, true))

/** The rows of a source, of the kind that the first one has. */
export async function* readSourceRows(
  feed: Feed<unknown>,
  text: TokenText,
  context: RunContext,
): AsyncIterable<SourceRow> {
  const chunks = readForCheck(feed, 'row', { ...context, columns: undefined })[Symbol.asyncIterator]()
  try {
    let first: Entry<unknown>[] = []
    while (first.length === 0) first = (await chunks.next()).value as Entry<unknown>[]
    async function* read(): Chunks<unknown> {
      yield first
      yield* { [Symbol.asyncIterator]: () => chunks }
    }
    const kind = kindOfRow(first[0]!.value)
    for await (const chunk of examplesOf(kind, { ...feed, read }, context)) {
      await letTimersRun(context.signal)
      const texts = chunk.flatMap(({ value }) => value.flatMap(({ parts }) => parts.map((part) => part.text)))
      const spelled = (await text.ofTexts(texts)).reverse()
      for (const { value, location } of chunk)
        yield { kind, location, examples: value.flatMap((example) => withBytes(example, spelled)) }
    }
  } finally {
    await chunks.return?.()
  }
}

function kindOfRow(value: unknown): RowKind {
  if (!isRecord(value)) return 'document'
  if (isPair(value)) return 'pair'
  if (isUnpaired(value)) return 'labelled answer'
  return typeof value.text === 'string' && !isConversation(value) ? 'document' : 'conversation'
}

function examplesOf(kind: RowKind, feed: Feed<unknown>, context: RunContext): Chunks<Example[]> {
  const each = <T>(chunks: Chunks<T>, make: (entry: Entry<T>) => Example[]): Chunks<Example[]> =>
    transform(chunks, (entry) => ({ value: make(entry), location: entry.location }))
  if (kind === 'pair') return each(feed.read(context), (entry) => examplesOfPair(asPair(entry)))
  if (kind === 'labelled answer')
    return each(preferencesOf(feed).read(context) as Chunks<LabelledAnswer>, examplesOfAnswer)
  if (kind === 'conversation') return each(conversationsOf(feed).read(context), examplesOfConversation)
  const documents = readDocuments(feed, { maxDocumentLength: Infinity }, context)
  return each(documents, ({ value }) => [{ parts: [{ kind: 'text', text: value }] }])
}

/** Takes the bytes of its parts from the end of `spelled`. An example is found by its parts in order, so it needs one. */
function withBytes(example: Example, spelled: Buffer[]): Example<SpelledPart>[] {
  const parts = example.parts
    .map(({ kind, turn, text }, i, all) => ({
      kind,
      turn,
      bytes: spelled.pop()!,
      isSpaced: /\s/.test(`${all[i - 1]?.text.at(-1)}${text[0]}`),
    }))
    .filter(({ bytes }) => bytes.length > 0)
  if (parts.length > 0 && !parts.some(isInOrder)) parts.at(-1)!.kind = 'turn'
  return parts.length > 0 ? [{ ...example, parts }] : []
}
