import { resolve } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { corpus, loadTokenizer, measureTokenizer, ray } from 'vitest-llm-data'
import { failure, fileWith, folderWith, has, PYTHON, SAMPLE } from '../support/index.ts'

/** In place of Ray. Like it, it reads the variable when it is imported. */
const STAND_IN = `import os
UPLOADS = os.environ.get("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "1")
def init(**options):
    raise ConnectionError(f"uploads={UPLOADS}")
`

test.runIf(has.python).each([
  [undefined, '0'],
  ['1', '1'],
])('under uv run, Ray uploads the working directory only if it was asked to (%s)', async (asked, uploads) => {
  onTestFinished(() => void vi.unstubAllEnvs())
  vi.stubEnv('PYTHONPATH', resolve(folderWith({ 'ray.py': STAND_IN })))
  vi.stubEnv('RAY_ENABLE_UV_RUN_RUNTIME_ENV', asked)
  const executor = ray({ address: 'auto', python: PYTHON })
  const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
  const text = corpus(fileWith('a.txt', 'ferry'))
  expect(await failure(measureTokenizer(tokenizer, text, { executor }))).toContain(`uploads=${uploads}`)
})

/** A cluster of only a head without CPUs, on which no task ever finishes and no wait takes any time. */
const WITHOUT_CPUS = `from unittest.mock import Mock
init = remote = Mock()
wait = lambda results, timeout: ([], results)
cluster_resources = lambda: {"memory": 1e9}
`

test.runIf(has.python)('a cluster without a CPU is explained', async () => {
  onTestFinished(() => void vi.unstubAllEnvs())
  vi.stubEnv('PYTHONPATH', resolve(folderWith({ 'ray.py': WITHOUT_CPUS })))
  const executor = ray({ address: 'auto', python: PYTHON })
  const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
  expect(await failure(measureTokenizer(tokenizer, corpus(fileWith('a.txt', 'ferry')), { executor }))).toContain(
    'The Ray cluster at auto has had no CPU for 120 seconds',
  )
})
