// The program of a thread. The build bundles it, since loading its modules one by one takes longer than a part does.
import { parentPort } from 'node:worker_threads'
import { borrowEngine, type EngineCall, type EngineReply } from '../../tokenizers/engines/lent.js'
import { loadAgain, type TokenizerRecipe } from '../../tokenizers/recipe.js'
import type { LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { doWork, type Answer, type Work } from './work.js'

export type ToThread = { work: Work } | { id: number; reply: EngineReply }
export type FromThread = { answer: Answer } | { id: number; tokenizer: number; call: EngineCall }

const MOST_TOKENIZERS = 4

const port = parentPort!
const waiting = new Map<number, (reply: EngineReply) => void>()
const loaded = new Map<string, LoadedTokenizer>()
let lastId = 0

async function tokenizerOf(number: number, recipe: TokenizerRecipe): Promise<LoadedTokenizer> {
  const key = [number, recipe.isFast, recipe.identity].join()
  const send = (call: EngineCall): Promise<EngineReply> =>
    new Promise((resolve) => {
      waiting.set(++lastId, resolve)
      port.postMessage({ id: lastId, tokenizer: number, call } satisfies FromThread)
    })
  const tokenizer = loaded.get(key) ?? (await loadAgain(recipe, 'a thread', borrowEngine(send)))
  loaded.delete(key)
  loaded.set(key, tokenizer)
  if (loaded.size > MOST_TOKENIZERS) loaded.delete(loaded.keys().next().value!)
  return tokenizer
}

async function answer(work: Work): Promise<void> {
  const tokenizers = new Map<number, LoadedTokenizer>()
  for (const [number, recipe] of work.tokenizers) tokenizers.set(number, await tokenizerOf(number, recipe))
  port.postMessage({ answer: await doWork(work, tokenizers) } satisfies FromThread)
}

// What `answer` throws ends the thread, and whoever waits for it reads the source itself.
port.on('message', (message: ToThread) => {
  if ('work' in message) return void answer(message.work)
  waiting.get(message.id)!(message.reply)
  waiting.delete(message.id)
})
