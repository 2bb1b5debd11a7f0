// The program that runs in the reference engine's own process. Nothing else imports the Rust binding.
import { createRequire } from 'node:module'
import type * as Binding from 'tokenizers'
import { encodeLong, isLong, LONGEST_WHOLE } from './reference-long.js'
import { placesIn } from './reference-places.js'
import { withAllFlags, type Answer, type Calls, type Question, type Reply, type Request } from './reference-protocol.js'

// An import would make this process take twice as long to start.
const { AddedToken, Tokenizer } = createRequire(import.meta.url)('tokenizers') as typeof Binding

let tokenizer: Binding.Tokenizer

/** No ids are no text. Under a `Strip` decoder the binding would abort instead of saying so. */
async function decodeAll(lists: number[][]): Promise<string[]> {
  const texts = await tokenizer.decodeBatch(
    lists.filter((ids) => ids.length > 0),
    false,
  )
  let next = 0
  return lists.map((ids) => (ids.length > 0 ? texts[next++]! : ''))
}

function pack(lists: number[][]): { ids: Uint32Array; ends: Uint32Array } {
  let total = 0
  const ends = Uint32Array.from(lists, ({ length }) => (total += length))
  const ids = new Uint32Array(total)
  lists.forEach((list, i) => ids.set(list, ends[i]! - list.length))
  return { ids, ends }
}

const TOKENS_BETWEEN_COLLECTIONS = 250_000
let uncollected = 0

/** V8 cannot see the native memory behind an encoding, so by itself it lets too many of them wait. */
function collectNowAndThen(tokens: number): void {
  uncollected += tokens
  if (uncollected < TOKENS_BETWEEN_COLLECTIONS) return
  uncollected = 0
  setImmediate(() => globalThis.gc?.())
}

/** As many texts at a time as make one long text, and a long one by itself. */
function* inParts(texts: readonly string[]): Iterable<string[]> {
  let [part, length]: [string[], number] = [[], 0]
  for (const text of texts) {
    if (part.length > 0 && length + text.length > LONGEST_WHOLE) {
      yield part
      ;[part, length] = [[], 0]
    }
    part.push(text)
    length += text.length
  }
  if (part.length > 0) yield part
}

const calls: { [K in keyof Calls]: (request: Request<K>) => Answer<K> | Promise<Answer<K>> } = {
  load({ json, add, lookUp }) {
    tokenizer = Tokenizer.fromString(json)
    tokenizer.disableTruncation()
    tokenizer.disablePadding()
    tokenizer.addAddedTokens(
      add.map(withAllFlags).map(
        ({ content, special, normalized, single_word, lstrip, rstrip }) =>
          new AddedToken(content, special, {
            normalized,
            singleWord: single_word,
            leftStrip: lstrip,
            rightStrip: rstrip,
          }),
      ),
    )
    return lookUp.map((token) => tokenizer.tokenToId(token))
  },

  async encode({ texts, addSpecialTokens, roundTrip, positions }) {
    const [lists, places]: [number[][], number[][]] = [[], []]
    const start = performance.now()
    for (const some of inParts(texts)) {
      if (isLong(some[0]!)) {
        const wanted = positions?.[lists.length] ?? []
        const long = await encodeLong(tokenizer, some[0]!, wanted, addSpecialTokens, collectNowAndThen)
        lists.push(long.ids)
        places.push(long.places)
        continue
      }
      for (const encoding of await tokenizer.encodeBatch(some, { addSpecialTokens })) {
        if (positions) places.push(placesIn(encoding, texts[lists.length]!, positions[lists.length]!, addSpecialTokens))
        lists.push(encoding.getIds())
        collectNowAndThen(lists.at(-1)!.length)
      }
    }
    const milliseconds = performance.now() - start
    const changed = new Map<number, string>()
    if (roundTrip)
      for (const [i, text] of (await decodeAll(lists)).entries()) if (text !== texts[i]) changed.set(i, text)
    return { ...pack(lists), changed, milliseconds, places }
  },

  async decode({ ids }) {
    return (await decodeAll([ids]))[0]!
  },
}

async function answer({ id, call, request }: Question): Promise<Reply> {
  try {
    return { id, answer: await calls[call](request as never) }
  } catch (error) {
    return { id, error: (error as Error).message }
  }
}

process.on('message', (question: Question) => void answer(question).then((reply) => process.send!(reply)))
// Not process.exit, which would wait for an encode that may have minutes to go.
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'))
