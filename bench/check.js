import { spawnSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { DATA, MB, median, withScratchFolder } from './support.js'

export const title = 'The check command, start-up included, against Python loading the same file with datasets'

const RUNS = 5

function secondsOf(command, args, env) {
  const times = Array.from({ length: RUNS }, (_, run) => {
    const start = performance.now()
    const { status, stdout, stderr } = spawnSync(command, args, {
      encoding: 'utf8',
      env: { ...process.env, ...env?.(run) },
    })
    if (status !== 0) throw new Error(`${args.join(' ')} failed:\n${stdout}${stderr}`)
    return (performance.now() - start) / 1000
  })
  return median(times)
}

/** Real turns, paired anew so that no two chats are alike. */
function chatsOf(count) {
  const sample = readFileSync(`${DATA}/chat/tulu3-sft-sample.jsonl`, 'utf8').trimEnd().split('\n')
  const turns = sample.map((line) => JSON.parse(line).messages.slice(-2))
  return Array.from({ length: count }, (_, i) => {
    const [ask, answer] = [turns[i % turns.length][0], turns[(i + Math.floor(i / turns.length)) % turns.length][1]]
    return `${JSON.stringify({ id: i, messages: [ask, answer] })}\n`
  }).join('')
}

export function run() {
  return withScratchFolder((folder) =>
    [2000, 10_000].flatMap((rows) => {
      const [file, text] = [`${folder}/chat-${rows}.jsonl`, chatsOf(rows)]
      writeFileSync(file, text)
      const check = (...flags) => secondsOf(process.execPath, ['dist/src/cli/bin.js', 'check', file, ...flags])
      const load = `from datasets import load_dataset; load_dataset('json', data_files=${JSON.stringify(file)})`
      const fresh = (run) => ({ HF_HOME: `${folder}/cache-${rows}-${run}`, HF_HUB_OFFLINE: '1' })
      const sides = {
        check: check(),
        'check with a baseline': check('--baseline', `${folder}/known.jsonl`, '-u'),
        load_dataset: secondsOf('.venv/bin/python', ['-c', load], fresh),
      }
      return Object.entries(sides).map(([side, seconds]) => ({
        side,
        rows,
        MB: (Buffer.byteLength(text) / MB).toFixed(1),
        seconds: seconds.toFixed(2),
        ratio: (seconds / sides.load_dataset).toFixed(2),
      }))
    }),
  )
}
