// A thread borrows the engine of the test's own thread. It shares the fast engine's tables, and asks for all else, so
// that no further process is started.
import { messageOf } from '../../core/errors.js'
import { EngineError, type Engine } from './engine.js'
import type { Rounds } from './fast/added.js'
import { FastEngine } from './fast/engine.js'
import type { Tables } from './fast/tables.js'

export type EngineCall = [name: 'lend'] | [name: 'encode' | 'locate' | 'decode', ...args: unknown[]]
export type EngineReply = { answer: unknown } | { error: string }

interface Lent extends Pick<Engine, 'kind' | 'lanes' | 'deterministic' | 'vocabulary'> {
  fast: { tables: Tables; rounds: Rounds } | undefined
}

export async function answerBorrower(engine: Engine, [name, ...args]: EngineCall): Promise<EngineReply> {
  const { kind, lanes, deterministic, vocabulary, fast } = engine
  if (name === 'lend') {
    const own = fast && !fast.distrusted ? { tables: fast.shared.tables, rounds: fast.rounds } : undefined
    return { answer: { kind, lanes, deterministic, vocabulary, fast: own } satisfies Lent }
  }
  try {
    return { answer: await (engine[name] as (...given: unknown[]) => Promise<unknown>)(...args) }
  } catch (error) {
    return { error: messageOf(error) }
  }
}

export async function borrowEngine(send: (call: EngineCall) => Promise<EngineReply>): Promise<Engine> {
  async function ask<Answer>(...call: EngineCall): Promise<Answer> {
    const reply = await send(call)
    if ('error' in reply) throw new EngineError(reply.error)
    return reply.answer as Answer
  }
  const { fast, ...facts } = await ask<Lent>('lend')
  return {
    ...facts,
    fast: fast && new FastEngine(fast.tables, fast.rounds, facts.vocabulary!),
    encode: (texts, request) => ask('encode', texts, { ...request, signal: undefined }),
    locate: (texts, request) => ask('locate', texts, { ...request, signal: undefined }),
    decode: (ids, skipSpecialTokens) => ask('decode', ids, skipSpecialTokens),
  }
}
