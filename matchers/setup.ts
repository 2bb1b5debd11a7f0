import { expect, inject } from 'vitest'
import { SETTINGS_KEY } from '../src/plugin/settings.js'
import { collectInputs } from '../src/plugin/watch/collect.js'
import { requireAwait } from './adapter/await-guard.js'
import { matcherOf } from './adapter/matcher.js'
import { CHECKS } from './all.js'
import './all.js'

expect.extend(Object.fromEntries(CHECKS.map((check) => [check.name, matcherOf(check)])))
for (const { name } of CHECKS) requireAwait(name)
if (inject(SETTINGS_KEY)?.watch) collectInputs()
