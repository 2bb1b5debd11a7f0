import { MB, measure, measureInVitest, median, withScratchFolder } from './support.js'

export const title = 'toHaveSoundShards against the same checks in NumPy'

const PYTHON = '.venv/bin/python'
const SCRIPT = 'bench/cases/check_shards.py'
const LAYOUTS = {
  'megatron.bin': 'uint16',
  'wide.bin': 'int32',
  'trove.ds': 'uint32',
  'bare.bin': 'uint16',
  'long.npy': 'int64',
}

export async function run() {
  const table = []
  for (const [name, dtype] of Object.entries(LAYOUTS)) {
    await withScratchFolder((folder) => {
      const path = `${folder}/${name}`
      measure(PYTHON, [SCRIPT, 'write', path, dtype])
      const rounds = [0, 1, 2].map(() => {
        const numpy = measure(PYTHON, [SCRIPT, 'check', path, dtype])
        const ours = measureInVitest('shards', { SHARD: path, DTYPE: dtype })
        if (ours.tokens !== numpy.tokens || ours.documents !== numpy.documents)
          throw new Error(`The counts of ${name} differ.`)
        return { ours, numpy }
      })
      const rate = (who) => median(rounds.map((round) => round[who].tokens / round[who].seconds))
      table.push({
        shard: `${name}, ${dtype}`,
        tokens: rounds[0].ours.tokens,
        'M tokens/s': Math.round(rate('ours') / 1e6),
        NumPy: Math.round(rate('numpy') / 1e6),
        ratio: (rate('ours') / rate('numpy')).toFixed(2),
        'peak MB': Math.round(Math.max(...rounds.map(({ ours }) => ours.peak)) / MB),
      })
    })
  }
  return table
}
