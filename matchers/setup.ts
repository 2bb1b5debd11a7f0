import { expect } from 'vitest'
import { requireAwait } from './adapter/await-guard.js'
import { matcherOf } from './adapter/matcher.js'
import { CHECKS } from './all.js'
import './all.js'

expect.extend(Object.fromEntries(CHECKS.map((check) => [check.name, matcherOf(check)])))
for (const { name } of CHECKS) requireAwait(name)
