// GET /N gives the sum of the squares up to N, by way of the thread pool, and /served how many
// such requests there have been. Each of them calls uv_os_getpriority() once.
const http = require('http'), os = require('os'), util = require('util'), zlib = require('zlib');
const gzip = util.promisify(zlib.gzip), gunzip = util.promisify(zlib.gunzip);
let served = 0;

async function answer(question) {
    served++;
    os.getPriority();
    const squares = Array.from({length: question}, (_, i) => ({square: (i + 1) ** 2}));
    const copy = JSON.parse(await gunzip(await gzip(JSON.stringify(squares))));
    return copy.reduce((sum, {square}) => sum + square, 0);
}

const server = http.createServer(async (request, response) => {
    const path = request.url.slice(1);
    response.end(`${path === 'served' ? served : await answer(Number(path))}\n`);
});
server.keepAliveTimeout = 0;
server.listen('socket');
