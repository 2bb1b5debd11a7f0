// The program of a worker thread.
import { parentPort, workerData } from 'node:worker_threads'
import type { Rounds } from './added.js'
import { createKernel, type Job } from './kernel.js'
import type { Tables } from './tables.js'

const { tables, rounds } = workerData as { tables: Tables; rounds: Rounds }
const kernel = createKernel(tables, rounds)

parentPort!.on('message', (job: Job) => parentPort!.postMessage(kernel(job)))
