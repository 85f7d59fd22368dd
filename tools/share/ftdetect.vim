autocmd BufNewFile,BufRead *.kg setfiletype kg
