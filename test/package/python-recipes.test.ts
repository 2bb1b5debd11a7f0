// The recipes of docs/check.md, as they stand there. The pre-commit hook is in install.test.ts.
import { appendFileSync, chmodSync, cpSync, mkdirSync, symlinkSync } from 'node:fs'
import { resolve } from 'node:path'
import { expect, test } from 'vitest'
import { installedIn } from '../cli/support.ts'
import { has, jsonLines, PYTHON, readJson, run, SAMPLE } from '../support/index.ts'
import { blocksOf } from './manual.ts'

test.runIf(has.python && has.slow)('pytest and a training script pass on sound data, and stop at a fault', async () => {
  const recipes = blocksOf('python', ['docs/check.md']).map(({ code }) => [/^# (\S+)/.exec(code)![1], code])
  const cwd = installedIn({
    ...Object.fromEntries(recipes),
    'pytest.ini': '',
    'data/sft.jsonl': jsonLines([{ prompt: 'Who?', answer: 'Me.' }]),
    'data/pairs.jsonl': jsonLines([{ prompt: 'Who?', chosen: 'Me.', rejected: 'You.' }]),
  })
  cpSync(`${SAMPLE}/tokenizer`, `${cwd}/model`, { recursive: true })
  const bin = resolve(readJson('package.json').bin['vitest-llm-data'])
  mkdirSync(`${cwd}/node_modules/.bin`)
  symlinkSync(bin, `${cwd}/node_modules/.bin/vitest-llm-data`)
  chmodSync(bin, 0o755)
  appendFileSync(`${cwd}/train.py`, 'print("training")\n')
  const env = { PYTEST_DISABLE_PLUGIN_AUTOLOAD: '1' }
  const both = () =>
    Promise.all(
      [['-m', 'pytest', 'test_data.py'], ['train.py']].map((args) => run(resolve(PYTHON), args, { cwd, env })),
    )

  expect(await both()).toMatchObject([
    { status: 0, stdout: expect.stringContaining('2 passed') },
    { status: 0, stdout: expect.stringMatching(/\ntraining\n$/) },
  ])
  appendFileSync(`${cwd}/data/sft.jsonl`, jsonLines([{ prompt: 'Who?', answer: 'Me.' }]))
  const [tested, trained] = await both()
  expect(tested).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/at data\/sft\.jsonl:2[^]*1 failed, 1 passed/),
  })
  expect(trained).toMatchObject({ status: 1, stdout: expect.stringMatching(/error duplicate[^]*Failed: .*\n$/) })
})
