@echo off
setlocal
rem Put in your own values, and double-click this file. Write a percent sign twice.
rem The pool is an address such as stratum+tcp://HOST:PORT. The wallet is often followed by a dot and a name for the rig.
set "COIN=BTG"
set "POOL="
set "WALLET="
set "PASSWORD=x"
rem This one shows a live page at http://localhost:4067. docs\commands.md lists the others.
set "OPTIONS=--api 4067"
set "WAIT_SECONDS=30"

cd /d "%~dp0"
if not defined POOL goto unset
if not defined WALLET goto unset

:mine
.\adit.exe --coin "%COIN%" -o "%POOL%" -u "%WALLET%" -p "%PASSWORD%" --log-file adit.log %OPTIONS%
set "STATUS=%ERRORLEVEL%"
rem With 0 Adit was told to stop. With 2 its settings are wrong, which no restart mends.
if "%STATUS%"=="0" goto end
if "%STATUS%"=="2" goto stopped
echo %DATE% %TIME% Adit ended with status %STATUS%, and is started again.>>restarts.log
echo Adit starts again in %WAIT_SECONDS% seconds. Close this window to stop it.
rem Unlike timeout, ping also waits when a scheduled task runs this file.
ping -n %WAIT_SECONDS% 127.0.0.1 >nul
goto mine

:unset
echo Open start.bat in Notepad, and put in your pool and your wallet.
:stopped
pause
exit /b 2

:end
