import { expect, test } from 'vitest'
import { folderWith, run } from '../support/index.ts'

const tsc = (project) => run(process.execPath, ['node_modules/typescript/bin/tsc', '--pretty', 'false', '-p', project])

test('right calls and the examples compile, and wrong calls do not', async () => {
  expect(await tsc('test/types')).toMatchObject({ status: 0, stdout: '' })
})

test('the compiler says what the subject must be', async () => {
  const folder = folderWith({
    'wrong.ts': "import { expect } from 'vitest'\nimport 'vitest-llm-data/setup'\nawait expect(42).toRoundTrip('a')\n",
    'tsconfig.json': { extends: '../../test/types/tsconfig.json', include: ['wrong.ts'] },
  })
  expect((await tsc(folder)).stdout).toContain('{ theSubjectMustBe: "a tokenizer"; }')
})
