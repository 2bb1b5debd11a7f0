import { readFileSync } from 'node:fs'
import { benchmarkBatches, pythonModel } from 'vitest-llm-data'
import { withScratchFolder } from './support.js'

export const title = "The time reported for a training step, against a plain synchronised Python loop's"

const CASES = {
  '2 layers of 128': { sizes: { layers: 2, width: 128, vocabulary: 8000 }, rows: 4, steps: 10, turns: 12, rounds: 8 },
  '4 layers of 256': { sizes: { layers: 4, width: 256, vocabulary: 8000 }, rows: 8, steps: 4, turns: 8, rounds: 4 },
  "GPT-2's size": { sizes: { layers: 12, width: 768, vocabulary: 50_257 }, rows: 1, steps: 3, turns: 4, rounds: 3 },
}

const mean = (values) => values.reduce((a, b) => a + b) / values.length

/** One pair of processes, which take turns at lengths from 128 on. */
function round({ sizes, rows, steps, turns }) {
  return withScratchFolder(async (folder) => {
    const log = `${folder}/loop`
    const model = await pythonModel('bench/cases/steps.py:make', { python: '.venv', args: { sizes, steps, log } })
    const sequenceLengths = Array.from({ length: turns }, (_, i) => 128 + i)
    const { metrics } = await benchmarkBatches(model, { batchSizes: [rows], sequenceLengths, batches: steps })
    const loop = readFileSync(log, 'utf8').trim().split('\n').map(Number)
    return { device: metrics.device, ours: mean(metrics.rows.map(({ meanMs }) => meanMs)), loop: mean(loop) }
  })
}

export async function run() {
  const table = []
  for (const [model, each] of Object.entries(CASES)) {
    const rounds = []
    while (rounds.length < each.rounds) rounds.push(await round(each))
    const [ours, loop] = ['ours', 'loop'].map((side) => mean(rounds.map((times) => times[side])))
    const ratios = rounds.map((times) => times.ours / times.loop)
    table.push({
      model,
      device: rounds[0].device,
      'ours, ms': Math.round(ours),
      'loop, ms': Math.round(loop),
      ratio: (ours / loop).toFixed(2),
      'by round': `${Math.min(...ratios).toFixed(2)} to ${Math.max(...ratios).toFixed(2)}`,
    })
  }
  return table
}
