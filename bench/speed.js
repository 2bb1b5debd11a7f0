import { spawnSync } from 'node:child_process'
import { DATA, measure, measureInVitest, median } from './support.js'

export const title = 'From files to totals, in MiB/s, and as a multiple of Python transformers'

const PYTHON = '.venv/bin/python'
const ROUNDS = 5

const inNode = (peer) => (file, folder) =>
  measure(process.execPath, ['bench/cases/encode-peers.js', peer, file, folder])
const inPython = (peer) => (file, folder) => measure(PYTHON, ['bench/cases/encode_peers.py', peer, file, folder])

/** `once` is for those that take long, and that no target depends on. */
const SIDES = {
  'Python transformers': { time: inPython('transformers') },
  measureTokenizer: { time: inNode('fast') },
  toHaveFertilityBelow: { time: (FILE, FOLDER) => measureInVitest('fertility', { FILE, FOLDER }) },
  'workers: 0': { time: inNode('unthreaded') },
  "engine: 'reference'": { time: inNode('reference'), once: true },
  'the Rust binding': { time: inNode('binding'), once: true },
  'transformers.js': { time: inNode('transformersJs'), once: true, mayDiffer: true },
  'tiktoken, encoding only': { time: inPython('tiktoken'), once: true, only: 'gpt2' },
  'gigatoken, encoding only': {
    time: inPython('gigatoken'),
    once: true,
    mayDiffer: true,
    needs: 'gigatoken',
    cannotLoad: 'smollm2',
  },
}

export function run() {
  const asked = process.env.SIDES?.split(',')
  const sides = Object.entries(SIDES).filter(([name, { needs }], i) => {
    const isInstalled = !needs || spawnSync(PYTHON, ['-c', `import ${needs}`]).status === 0
    if (!isInstalled) console.log(`${needs} is not installed in .venv, and is left out.`)
    return isInstalled && (i < 2 || !asked || asked.includes(name))
  })
  const table = Object.fromEntries(sides.map(([name]) => [name, {}]))
  for (const tokenizer of ['gpt2', 'smollm2', 'mistral-v0.1']) {
    for (const language of ['en', 'ko']) {
      const where = [`${DATA}/tokenizers/${tokenizer}/tokenizer.json`, `${DATA}/text/${language}`]
      const able = sides.filter(
        ([, { only = tokenizer, cannotLoad }]) => only === tokenizer && cannotLoad !== tokenizer,
      )
      const rounds = Array.from({ length: ROUNDS }, (_, round) =>
        able.map(([, { time, once }]) => (once && round > 0 ? undefined : time(...where))),
      )
      const [python, ours] = rounds[0]
      console.log(
        tokenizer,
        language,
        'seconds of Python and ours:',
        rounds.map(([a, b]) => `${a.seconds.toFixed(2)} ${b.seconds.toFixed(2)}`).join(', '),
      )
      if (ours.exact !== python.exact) throw new Error(`The round trips of ${tokenizer} on ${language} differ.`)
      const seconds = able.map((_, i) => median(rounds.flatMap((round) => round[i]?.seconds ?? [])))
      for (const [i, [name, { mayDiffer }]] of able.entries()) {
        const differs = rounds[0][i].tokens !== python.tokens
        if (differs && !mayDiffer) throw new Error(`${name} gives another number of tokens for ${tokenizer}.`)
        const rate = (ours.utf8Bytes / 2 ** 20 / seconds[i]).toFixed(1)
        table[name][`${tokenizer} ${language}`] =
          `${rate} (${(seconds[0] / seconds[i]).toFixed(1)}×)${differs ? ' other ids' : ''}`
      }
    }
  }
  return table
}
