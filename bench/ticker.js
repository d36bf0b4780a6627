// A node service that is never idle for long. It prints a line once it runs, and ends with its input.
const fs = require('fs');

setInterval(() => fs.readdirSync('.'), 10);
process.stdin.on('end', () => process.exit()).resume();
console.log('ready');
