import { afterAll, beforeAll, describe } from 'vitest'
import { dataset } from 'vitest-llm-data'
import { describeDataset } from 'vitest-llm-data/presets'

const ROUNDS = 9
const seconds = { on: [], off: [] }

for (let round = 0; round < ROUNDS; round++) {
  for (const side of ['on', 'off']) {
    describe(`${side} ${round}`, () => {
      let start
      beforeAll(() => void (start = performance.now()))
      afterAll(() => void seconds[side].push((performance.now() - start) / 1000))
      describeDataset({
        data: dataset(process.env.FILE),
        print: false,
        checks: side === 'on' ? {} : { content: false },
      })
    })
  }
}

afterAll(() => void process.stdout.write(`\nRESULT ${JSON.stringify(seconds)}\n`))
