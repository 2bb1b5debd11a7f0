// The program of a worker thread.
import { parentPort, workerData } from 'node:worker_threads'
import { createKernel, type Job, type Shared } from './kernel.js'

const kernel = createKernel(workerData as Shared)

parentPort!.on('message', (job: Job) => parentPort!.postMessage(kernel(job)))
