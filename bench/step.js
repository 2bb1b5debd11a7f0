import { benchmarkBatches, pythonModel } from 'vitest-llm-data'
import { measure, median } from './support.js'

export const title = "The time reported for a training step, against a plain synchronised Python loop's"

const CASES = {
  '2 layers of 128': { args: { layers: 2, width: 128, vocabulary: 8000 }, rows: 4, length: 128, steps: 60 },
  '4 layers of 256': { args: { layers: 4, width: 256, vocabulary: 8000 }, rows: 8, length: 128, steps: 20 },
  "GPT-2's size": { args: { layers: 12, width: 768, vocabulary: 50_257 }, rows: 1, length: 128, steps: 6 },
}
const ROUNDS = 7

export async function run() {
  const table = []
  for (const [name, each] of Object.entries(CASES)) {
    const model = await pythonModel('bench/cases/steps.py:make', { python: '.venv', args: each.args })
    const sizes = { batchSizes: [each.rows], sequenceLengths: [each.length], batches: each.steps }
    const [ours, loop] = [[], []]
    for (let round = 0; round < ROUNDS; round++) {
      ours.push((await benchmarkBatches(model, sizes)).metrics.rows[0].meanMs)
      loop.push(measure('.venv/bin/python', ['bench/cases/steps.py', JSON.stringify(each)]).meanMs)
    }
    const ratios = ours.map((ms, round) => ms / loop[round])
    table.push({
      model: name,
      device: model.device,
      'ours, ms': Math.round(median(ours)),
      'loop, ms': Math.round(median(loop)),
      ratio: (median(ours) / median(loop)).toFixed(2),
      'by round': `${Math.min(...ratios).toFixed(2)} to ${Math.max(...ratios).toFixed(2)}`,
    })
  }
  return table
}
