FROM node:22-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
# Without scripts, since the package's own would build sources that are not here yet. No dependency needs one.
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:22-slim
WORKDIR /app
COPY --from=build /app/package.json /app/LICENSE ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
RUN ln -s /app/dist/bin/marksheet.js /usr/local/bin/marksheet && install -d -o node -g node -m 700 /data
USER node
WORKDIR /data
ENV NODE_ENV=production MARKSHEET_HOST=0.0.0.0 MARKSHEET_PORT=7318 MARKSHEET_DATA=/data
VOLUME /data
EXPOSE 7318
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.MARKSHEET_PORT}/readyz`).then((r) => process.exit(r.ok ? 0 : 1), () => process.exit(1))"]
ENTRYPOINT ["marksheet"]
CMD ["serve"]
