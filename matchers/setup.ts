import { expect } from 'vitest'
import { requireAwait } from './adapter/await-guard.js'
import * as matchers from './all.js'
import './types.js'

expect.extend({ ...matchers })
for (const name of Object.keys(matchers)) requireAwait(name)
