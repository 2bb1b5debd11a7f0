import { resolve } from 'node:path'
import { expect, test } from 'vitest'
import { BUILT, folderWith, jsonLines, run } from '../support/index.ts'

const files = Array.from({ length: 12 }, (_, n) => `${n}.jsonl`)
const FOLDER = folderWith(Object.fromEntries(files.map((name) => [name, jsonLines([{ text: 'fine' }, { text: '' }])])))

/** The files that a run annotates on stdout at each level, in order. */
async function annotated({ reporters = 'undefined', github = true }) {
  const folder = folderWith({
    'vitest.config.js': `
      import { llmData } from 'vitest-llm-data/plugin'
      import { GithubActionsReporter } from 'vitest/node'
      const own = { root: ${JSON.stringify(resolve('.'))}, include: ['test/runs/crowded.run.ts'], server: { deps: { external: [${BUILT}] } } }
      const reporters = ${reporters}
      export default { plugins: [llmData({ github: ${github} })], test: { ...own, ...(reporters && { reporters }) } }`,
  })
  const args = ['node_modules/vitest/vitest.mjs', 'run', '--config', `${folder}/vitest.config.js`]
  const { stdout } = await run(process.execPath, args, { env: { FOLDER, GITHUB_ACTIONS: 'true' } })
  return ['error', 'warning'].map((level) =>
    Array.from(stdout.matchAll(new RegExp(`^::${level} file=[^,]*/([^,]*)`, 'gm')), ([, name]) => name),
  )
}

const ofVitest = Array(12).fill('crowded.run.ts')

test.each([
  ['by default', undefined],
  ['as an instance', '[new GithubActionsReporter()]'],
])(
  "the ten annotations that GitHub shows are of the data, and Vitest's reporter, given %s, follows",
  async (_, reporters) => {
    const order = [...files.slice(0, 10), ...ofVitest]
    expect(await annotated({ reporters })).toEqual([order, order])
  },
)

test("github: false leaves Vitest's annotations alone", async () => {
  expect(await annotated({ github: false })).toEqual([ofVitest, ofVitest])
})
