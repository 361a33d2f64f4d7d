# Reads the rows that r_script.py wrote, calls the team's fit_predict, and writes the result.
# Nothing here is global, and base functions come first, so the team's names cannot clash with ours.
local(envir = new.env(parent = baseenv()), {
  exchange <- Sys.getenv("HARNESS_EXCHANGE")
  script <- Sys.getenv("HARNESS_SCRIPT")
  stage <- "source"

  refuse <- function(status, ...) {
    writeLines(c(status, paste0(...)), file.path(exchange, "fault"), useBytes = TRUE)
    quit(save = "no", status = 1)
  }

  read_frames <- function() {
    input <- file(file.path(exchange, "rows"), "rb")
    on.exit(close(input))
    integers <- function(count) readBin(input, "integer", count)
    texts <- function(count) {
      read <- vapply(integers(count), function(size) rawToChar(readBin(input, "raw", size)), "")
      Encoding(read) <- "UTF-8"
      read
    }
    column <- function(rows) {
      kind <- texts(1)
      if (kind == "factor") {
        levels <- texts(integers(1))
        return(factor(integers(rows), seq_along(levels), levels))
      }
      values <- readBin(input, "double", rows)
      values[is.nan(values)] <- NA
      switch(kind,
        number = values, logical = values != 0,
        date = .Date(values / 86400), time = .POSIXct(values, "UTC")
      )
    }
    sizes <- integers(3)
    names <- make.names(texts(sizes[3] + 1), unique = TRUE)
    target <- integers(sizes[1])
    columns <- lapply(seq_len(sizes[3]), function(index) column(sizes[1] + sizes[2]))
    train <- c(lapply(columns, `[`, seq_len(sizes[1])), list(target))
    test <- lapply(columns, `[`, sizes[1] + seq_len(sizes[2]))
    names(train) <- names
    names(test) <- names[-length(names)]
    list(train = list2DF(train, sizes[1]), test = list2DF(test, sizes[2]))
  }

  # The innermost line that belongs to the team: only its files are read with source references.
  place <- function() {
    lines <- Filter(Negate(is.null), lapply(sys.calls(), attr, "srcref"))
    files <- vapply(lines, function(line) attr(line, "srcfile")$filename, "")
    own <- which(file.exists(files) & !startsWith(files, R.home()))
    if (length(own) == 0) return(paste(c(script, running), collapse = ", line "))
    paste0(basename(files[max(own)]), ", line ", lines[[max(own)]][1])
  }

  report <- function(error) {
    text <- conditionMessage(error)
    message("Error: ", text)
    if (grepl("cannot allocate|memory exhausted", text)) refuse("memory", text)
    syntax <- regmatches(text, regexec("^([^\n:]+):([0-9]+):[0-9]+: ([^\n]*)", text))[[1]]
    if (length(syntax) > 0) {
      refuse("failed", basename(syntax[2]), ", line ", syntax[3], ": syntax error: ", syntax[4])
    }
    advice <- if (grepl("cannot open (the connection|file)|cannot change working", text)) {
      " Data arrives through fit_predict(train, test); other files are out of reach."
    }
    refuse("failed", place(), ", in ", stage, ": ", sub("[.]?$", ".", text), advice)
  }

  load_script <- function() {
    # readLines drops a byte order mark and carriage returns, which parse would reject.
    lines <- iconv(readLines(file.path(".", script), warn = FALSE), "UTF-8", "UTF-8", sub = "?")
    statements <- parse(text = lines, srcfile = srcfilecopy(script, lines), keep.source = TRUE)
    for (index in seq_along(statements)) {
      running <<- attr(statements, "srcref")[[index]][1]
      eval(statements[[index]], globalenv())
    }
    running <<- NULL
  }

  probabilities_in <- function(result) {
    if (is.data.frame(result)) result <- as.matrix(result)
    if (!is.numeric(result) && !is.logical(result)) {
      refuse(
        "invalid", "fit_predict returned ", if (is.null(result)) "NULL" else class(result)[1],
        ", not numbers. Return each test row's probability, as from predict(type = \"response\")."
      )
    }
    if (is.matrix(result) && ncol(result) == 2) {
      if (any(abs(rowSums(result) - 1) > 1e-4, na.rm = TRUE)) {
        refuse("invalid", "fit_predict returned two columns whose rows do not sum to 1.")
      }
      result <- result[, match("1", colnames(result), nomatch = 2)]
    }
    as.double(result)
  }

  running <- NULL
  frames <- read_frames()
  options(keep.source = TRUE, warn = 1, device = function(...) grDevices::pdf(NULL))
  set.seed(as.integer(Sys.getenv("HARNESS_SEED")))
  # The outer handler is for endless recursion, which leaves the inner one no room to run.
  result <- tryCatch(error = report, withCallingHandlers(error = report, {
    load_script()
    fit_predict <- get0("fit_predict", globalenv(), mode = "function", inherits = FALSE)
    if (is.null(fit_predict)) {
      refuse("failed", script, " has no fit_predict. Define fit_predict <- function(train, test).")
    }
    stage <- "fit_predict"
    fit_predict(frames$train, frames$test)
  }))
  writeBin(probabilities_in(result), file.path(exchange, "probabilities"))
})
