import { cpSync } from 'node:fs'
import { resolve } from 'node:path'
import { expect, test } from 'vitest'
import { folderWith, run } from '../support/index.ts'

test('the linter holds the order of imports', async () => {
  const files = {
    'src/core/up.ts': "import '../data/corpus.js'\n",
    'src/checks/deep/vitest.ts': "import 'vitest'\n",
    'matchers/up.ts': "import '../presets/suite.js'\n",
    'src/checks/deep/down.ts': "import '../../core/text.js'\n",
  }
  const folder = folderWith(files)
  cpSync('.oxlintrc.json', `${folder}/.oxlintrc.json`)
  const { stdout } = await run(
    process.execPath,
    [resolve('node_modules/oxlint/bin/oxlint'), '--no-ignore', '--format=json', ...Object.keys(files)],
    { cwd: folder },
  )
  const refused = JSON.parse(stdout).diagnostics.filter(({ code }) => code.includes('no-restricted-imports'))
  expect(new Set(refused.map(({ filename }) => filename))).toEqual(new Set(Object.keys(files).slice(0, 3)))
})
