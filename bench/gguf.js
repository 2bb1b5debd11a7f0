import { statSync } from 'node:fs'
import { basename } from 'node:path'
import { DATA, MB, measure, median, withScratchFolder } from './support.js'

export const title = 'Loading a GGUF of 4 GB, up to the first ids'

export function run() {
  const more = process.env.GGUF?.split(',') ?? []
  return withScratchFolder((folder) =>
    [`${DATA}/gguf/llama-spm.gguf`, `${DATA}/gguf/gpt-2.gguf`, ...more].map((source) => {
      const path = `${folder}/model.gguf`
      const peer = measure('.llama/bin/python', ['bench/cases/large_gguf.py', source, path])
      const runs = [1, 2, 3].map(() => measure(process.execPath, ['bench/cases/load-tokenizer.js', path]))
      const seconds = median(runs.map((each) => each.seconds))
      return {
        vocabulary: basename(source),
        tokens: runs[0].tokens,
        GB: (statSync(path).size / 1e9).toFixed(1),
        seconds: seconds.toFixed(2),
        MB: Math.round(median(runs.map(({ peak }) => peak)) / MB),
        'times llama-cpp-python': peer.seconds === null ? 'it cannot load this' : (seconds / peer.seconds).toFixed(1),
      }
    }),
  )
}
