# Compiler settings for every target of this project.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wstrict-prototypes
                    -Wmissing-prototypes -Wvla)
if(BOWSTRING_WERROR)
  add_compile_options(-Werror)
endif()
if(BOWSTRING_SANITIZE)
  add_compile_options(-fsanitize=${BOWSTRING_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${BOWSTRING_SANITIZE})
endif()

# Lets the linker drop what a program does not call, most of all of the bundled codecs.
add_compile_options(-ffunction-sections -fdata-sections)
add_link_options($<IF:$<PLATFORM_ID:Darwin>,LINKER:-dead_strip,LINKER:--gc-sections>)
