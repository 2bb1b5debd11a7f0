// Imported first into Vitest's own process. Its workers are started with other arguments.
process.on('exit', () => console.log(`\nPEAK ${process.resourceUsage().maxRSS * 1024}`))
