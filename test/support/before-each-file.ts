// Test files share their process, so each starts by undoing what those before it have changed.
import { vi } from 'vitest'
import { STARTING_ENV } from './starting-env.ts'

vi.useRealTimers()
vi.restoreAllMocks()
vi.unstubAllEnvs()
for (const name of Object.keys(process.env)) if (!(name in STARTING_ENV)) delete process.env[name]
Object.assign(process.env, STARTING_ENV)

// These triple the time that Node 20 takes to start, and every tokenizer starts one. Only `step` needs them.
delete process.env.NODE_EXTRA_CA_CERTS
