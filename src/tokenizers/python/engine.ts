import { EngineError, type Engine, type Vocabulary } from '../engines/engine.js'
import type { Failure } from './protocol.js'
import type { Session } from './session.js'

function unlessFailed<T extends object>(answer: T | Failure): T {
  if (!('failed' in answer)) return answer
  throw new EngineError(`Its ${answer.failed} function raised an error.`, answer)
}

/** Without a vocabulary it is an object like a user's own in JavaScript. */
export function pythonEngine(session: Session, vocabulary: Vocabulary | undefined): Engine {
  return {
    kind: vocabulary ? 'python' : 'custom',
    lanes: 2,
    deterministic: false,
    vocabulary,
    async encode(given, { addSpecialTokens = false, roundTrip = false, signal }) {
      // Python's libraries refuse half a surrogate pair, for which the reference engine takes U+FFFD.
      const texts = given.map((text) => Buffer.from(text).toString())
      const request = { texts, special: addSpecialTokens, back: roundTrip }
      const answer = unlessFailed(await session.ask('encode', request, signal))
      const all = new Uint32Array(answer.ids.buffer)
      let end = 0
      const ids = answer.lengths.map((length) => all.subarray(end, (end += length)))
      const back = new Map(answer.changed.map(({ index, text }) => [index, text]))
      const decoded = roundTrip ? texts.map((text, i) => [i, back.get(i) ?? text] as const) : []
      return {
        ids,
        changed: new Map(decoded.filter(([i, text]) => text !== given[i])),
        milliseconds: answer.milliseconds,
      }
    },
    async decode(all, skipSpecialTokens) {
      const ids = skipSpecialTokens ? all.filter((id) => !vocabulary?.specialIds.has(id)) : all
      return ids.length === 0 ? '' : unlessFailed(await session.ask('decode', { ids })).text
    },
  }
}
