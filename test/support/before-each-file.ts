// Test files share their process, so each starts by undoing what those before it have changed.
import { resolve } from 'node:path'
import { vi } from 'vitest'
import { STARTING_ENV } from './starting-env.ts'

vi.useRealTimers()
vi.restoreAllMocks()
vi.unstubAllEnvs()
for (const name of Object.keys(process.env)) if (!(name in STARTING_ENV)) delete process.env[name]
Object.assign(process.env, STARTING_ENV)

// From Node 22 on, child processes then compile each module once.
process.env.NODE_COMPILE_CACHE ??= resolve('.tmp/compiled')

// These triple the time that Node 20 takes to start, and every tokenizer starts one. Only `step` needs them.
delete process.env.NODE_EXTRA_CA_CERTS
